import type { Value } from "@kernlet/kerngen";
import { elementCount } from "@kernlet/tensor-types";
import { newOperand, type Operand } from "../trace/operand.ts";
import type { Failure } from "../trace/steps.ts";
import type { Trace } from "../trace/trace.ts";

/**
 * Stops the run with an error, before any later step, if an element of `input` is bad.
 * `{}` in the message stands for that element.
 */
export function check(
  trace: Trace,
  input: Operand,
  isBad: (element: Value, position: Value) => Value,
  failure: Failure,
): void {
  trace.kernel({
    name: "check",
    inputs: [input],
    outputs: [newOperand({ dtype: "int32", shape: [2] })],
    failure,
    build(k, [elements, status]) {
      status.store(0, 0);
      k.loop(elementCount(input.shape), (position) => {
        const element = elements.load(position);
        k.if(isBad(element, position), () => {
          status.store(0, 1);
          status.store(1, (element.element === "i64" ? element.max(-(2 ** 31)).min(2 ** 31 - 1) : element).to("i32"));
        });
      });
    },
  });
}
