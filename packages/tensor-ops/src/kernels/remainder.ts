import { hasSignBit } from "../formulas/powers.ts";
import { countOf } from "../sizes/shapes.ts";
import { parallel } from "../trace/loops.ts";
import { newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** The exact remainders of floats of one type and shape, with the dividends' signs: long division, a bit at a time. */
export function floatRemainders(trace: Trace, dividend: Operand, divisor: Operand): Operand {
  const output = newOperand(dividend);
  trace.kernel({
    name: "remainder",
    inputs: [dividend, divisor],
    outputs: [output],
    build(k, [dividends, divisors, results]) {
      parallel(k, countOf(output.shape), (at) => {
        const [x, unit] = [dividends.load(at), divisors.load(at).abs()];
        const rest = k.variable(x.abs().lt(Infinity).and(unit.gt(0)).select(x.abs(), NaN));
        const step = k.variable(unit);
        k.while(
          () => step.get().mul(2).le(rest.get()),
          () => step.set(step.get().mul(2)),
        );
        k.while(
          () => rest.get().ge(unit),
          () => {
            k.if(rest.get().ge(step.get()), () => rest.set(rest.get().sub(step.get())));
            step.set(step.get().mul(0.5));
          },
        );
        results.store(at, hasSignBit(x).select(rest.get().neg(), rest.get()));
      });
    },
  });
  return output;
}
