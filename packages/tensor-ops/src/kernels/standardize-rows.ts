import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { planned, produce } from "../layout/map.ts";
import { combineLanes } from "../schedules/reduce.ts";
import { pin, type Size } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { loopInPieces, parallel } from "../trace/loops.ts";
import type { Operand } from "../trace/operand.ts";
import type { Formula, Sink } from "../trace/steps.ts";
import type { Trace } from "../trace/trace.ts";

/** Independent sums, enough to hide the latency of an addition. */
const PARTS = 4;

interface Plan {
  readonly rows: Size;
  readonly length: number;
  readonly lanes: number;
  readonly epsilon: number;
  readonly centres: boolean;
}

/** What becomes of a row's values, given a device's way to take the mean of a term over that row. */
export function standardizerOf(
  meanOf: (term: Formula) => Value,
  { epsilon, centres }: Pick<Plan, "epsilon" | "centres">,
): Formula {
  const mean = centres ? meanOf((x) => x) : undefined;
  const centre: Formula = (x) => (mean ? x.sub(mean) : x);
  const factor = constant("f32", 1).div(
    meanOf((x) => centre(x).mul(centre(x)))
      .add(epsilon)
      .sqrt(),
  );
  return (x) => centre(x).mul(factor);
}

function writeRows(k: KernelBuilder, [input]: readonly KernelBuffer[], sink: Sink, plan: Plan): void {
  const { length, lanes } = plan;
  const whole = length - (length % lanes);
  parallel(k, plan.rows, (row) => {
    const load = (at: Value, count = lanes): Value => input.load(row.mul(length).add(at), lanes, { count });
    const meanOf = (term: Formula): Value => {
      const parts = Array.from({ length: PARTS }, () => k.variable(constant("f32", 0, lanes)));
      loopInPieces(k, whole, PARTS * lanes, (at, count) => {
        for (const [i, part] of parts.slice(0, count / lanes).entries())
          part.set(part.get().add(term(load(at.add(i * lanes)))));
      });
      const rest = Array.from({ length: length - whole }, (_, i) => term(input.load(row.mul(length).add(whole + i))));
      const add = (a: Value, b: Value): Value => a.add(b);
      return rest.reduce(add, combineLanes(parts.map((part) => part.get()).reduce(add), add)).div(length);
    };
    const standardized = standardizerOf(meanOf, plan);
    loopInPieces(k, length, lanes, (at, count) => sink(row, at, [standardized(load(at, count))], count));
  });
}

/** Divides float32 along the last axis by their deviation, after taking their mean from them if it `centres`. */
export function standardizeRows(trace: Trace, input: Operand, epsilon: number, centres: boolean): Operand {
  const own = trace.circumstances.backend?.standardize?.(trace, input, epsilon, centres);
  if (own) return own;
  const [rows, length] = [countOf(input.shape.slice(0, -1)), pin(input.shape[input.shape.length - 1])];
  return produce(trace, { dtype: "float32", shape: input.shape }, [rows, length], {
    name: "standardize",
    inputs: [input],
    ...planned("f32", writeRows, { rows, length, lanes: trace.target.lanes, epsilon, centres }),
  });
}
