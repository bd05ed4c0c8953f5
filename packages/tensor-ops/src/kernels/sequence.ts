import { constant } from "@kernlet/kerngen";
import type { DataType } from "@kernlet/tensor-types";
import type { Size } from "../sizes/arithmetic.ts";
import { indexOf, parallel, sizeValue } from "../trace/loops.ts";
import { newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** A vector that begins at `start`, and in which each element is the one before it plus `step`. */
export function sequence(
  trace: Trace,
  dtype: DataType,
  length: Size,
  start: Size | bigint = 0,
  step: number | bigint = 1,
): Operand {
  const output = newOperand({ dtype, shape: [length] });
  trace.kernel({
    name: "sequence",
    inputs: [],
    outputs: [output],
    build(k, [result]) {
      const element = result.wideElement;
      const first = typeof start === "object" ? sizeValue(start).to(element) : constant(element, start);
      // Floats round at each step, so no element can be found without those before it.
      if (trace.target.isGpu && element[0] !== "f") {
        parallel(k, length, (position) => result.store(position, position.to(element).mulAdd(step, first)));
        return;
      }
      const next = k.variable(first);
      k.loop(indexOf(length), (position) => {
        result.store(position, next.get());
        next.set(next.get().add(step));
      });
    },
  });
  return output;
}
