import { constant } from "@kernlet/kerngen";
import type { DataType } from "@kernlet/tensor-types";
import type { Size } from "../sizes/arithmetic.ts";
import { indexOf, sizeValue } from "../trace/loops.ts";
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
      const next = k.variable(
        typeof start === "object" ? sizeValue(start).to(result.wideElement) : constant(result.wideElement, start),
      );
      k.loop(indexOf(length), (position) => {
        result.store(position, next.get());
        next.set(next.get().add(step));
      });
    },
  });
  return output;
}
