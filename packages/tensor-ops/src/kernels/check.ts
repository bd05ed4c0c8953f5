import type { Value } from "@kernlet/kerngen";
import { atLeast, isFixed, type Size, times } from "../sizes/arithmetic.ts";
import { countOf, type Sizes } from "../sizes/shapes.ts";
import { indexOf, sizeValue } from "../trace/loops.ts";
import { constantValue, isConstant, newOperand, type Operand } from "../trace/operand.ts";
import type { Failure } from "../trace/steps.ts";
import type { Trace } from "../trace/trace.ts";

/**
 * Stops the run with an error, before any later step, if an element of `input` is bad.
 * The first `{}` in the message stands for that element, and any others for the `sizes`.
 */
export function check(
  trace: Trace,
  input: Operand,
  isBad: (element: Value, position: Value) => Value,
  failure: Failure,
  sizes: Sizes = [],
): void {
  trace.kernel({
    name: "check",
    inputs: [input],
    outputs: [newOperand({ dtype: "int32", shape: [2 + sizes.length] })],
    failure,
    build(k, [elements, status]) {
      status.store(0, 0);
      k.loop(indexOf(countOf(input.shape)), (position) => {
        const element = elements.load(position);
        k.if(isBad(element, position), () => {
          status.store(0, 1);
          status.store(1, (element.element === "i64" ? element.max(-(2 ** 31)).min(2 ** 31 - 1) : element).to("i32"));
          for (const [i, size] of sizes.entries()) status.store(2 + i, indexOf(size));
        });
      });
    },
  });
}

/**
 * Stops the run unless every index lies from 0, or with `fromEnd` from `-size`, to below `size`.
 * The message's second `{}` stands for that size.
 */
export function checkIndices(trace: Trace, indices: Operand, size: Size, message: string, fromEnd?: boolean): void {
  if (isConstant(indices)) {
    const data = constantValue(indices).data as Int32Array;
    const reach = data.reduce(
      (most, at) => Math.max(most, at < 0 ? (fromEnd ? -Number(at) : Infinity) : Number(at) + 1),
      0,
    );
    if (reach < 2 ** 31 && atLeast(size, reach)) return;
  }
  const isOutside = (index: Value): Value =>
    index
      .lt(fromEnd ? sizeValue(times(size, -1)).to(index.element) : 0)
      .or(index.ge(sizeValue(size).to(index.element)));
  const code = "IndexOutOfRange";
  if (isFixed(size)) check(trace, indices, isOutside, { code, message: message.replace(/(?<=\{\}.*)\{\}/, `${size}`) });
  else check(trace, indices, isOutside, { code, message }, [size]);
}
