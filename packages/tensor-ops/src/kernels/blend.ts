import { constant, type Index, type Value } from "@kernlet/kerngen";
import { tensor } from "@kernlet/tensor-types";
import { produce } from "../layout/map.ts";
import type { Blend } from "../layout/resampling.ts";
import { minus, pin, type Size, times } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { coordinatesOf, indexOf, parallelRows, sizeValue } from "../trace/loops.ts";
import { constantOf, newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** Up to this many taps, a row's places and weights stay in registers. */
const MOST_UNROLLED_TAPS = 4;

/** A {@link Blend} as int32 picks and float32 weights, both of `[positions, taps]`. */
export type BlendTables = readonly [picks: Operand, weights: Operand];

/** The tables of a blend that is known while tracing. */
export function tablesOf({ taps, picks, weights }: Blend): BlendTables {
  const shape = [picks.length / taps, taps];
  return [constantOf(tensor("int32", shape, picks)), constantOf(tensor("float32", shape, weights))];
}

/** The tables of linear interpolation between pixels' centres, worked out in each run so that the sizes may be open. */
export function linearTables(trace: Trace, from: Size, to: Size, scale?: number): BlendTables {
  const outputs = [
    newOperand({ dtype: "int32", shape: [to, 2] }),
    newOperand({ dtype: "float32", shape: [to, 2] }),
  ] as const;
  trace.kernel({
    name: "linearTables",
    inputs: [],
    outputs,
    build(k, [picks, weights]) {
      const ratio = scale ?? sizeValue(to).to("f32").div(sizeValue(from).to("f32"));
      parallelRows(k, trace.target, undefined, to, (_, inPieces) =>
        inPieces(1, (at) => {
          const place = at.to("f32").add(0.5).div(ratio).sub(0.5);
          const fraction = place.sub(place.floor());
          for (const [tap, weight] of [fraction.neg().add(1), fraction].entries()) {
            picks.store(
              at.mul(2).add(tap),
              place
                .floor()
                .to("i32")
                .add(tap)
                .max(0)
                .min(indexOf(minus(from, 1))),
            );
            weights.store(at.mul(2).add(tap), weight);
          }
        }),
      );
    },
  });
  return outputs;
}

/** Makes each position along one axis of a float32 tensor a weighted sum of some of the input's. */
export function blend(trace: Trace, input: Operand, axis: number, [picks, weights]: BlendTables): Operand {
  const [outer, inner] = [input.shape.slice(0, axis), input.shape.slice(axis + 1)].map(countOf);
  const [length, taps] = [picks.shape[0], pin(picks.shape[1])];
  const lanes = inner === 1 ? 1 : trace.target.lanes;
  return produce(trace, { dtype: "float32", shape: input.shape.with(axis, length) }, [times(outer, length), inner], {
    name: "blend",
    inputs: [input, picks, weights],
    build(k, [source, positions, factors], sink) {
      parallelRows(k, trace.target, times(outer, length), inner, (row, inPieces) => {
        const [slice, step] = coordinatesOf(row, [outer, length]);
        const termAt = (tap: Index): Value[] => {
          const entry = step.mul(taps).add(tap);
          const position = slice.mul(indexOf(input.shape[axis])).add(positions.load(entry));
          return [position.mul(indexOf(inner)), factors.load(entry)];
        };
        const terms = taps <= MOST_UNROLLED_TAPS ? Array.from({ length: taps }, (_, tap) => termAt(tap)) : undefined;
        inPieces(lanes, (column, count) => {
          const total = k.variable(constant("f32", 0, lanes));
          const add = ([start, weight]: Value[]): void =>
            total.set(source.load(start.add(column), lanes, { count }).mulAdd(weight, total.get()));
          if (terms) terms.forEach(add);
          else k.loop(taps, (tap) => add(termAt(tap)));
          sink(row, column, [total.get()], count);
        });
      });
    },
  });
}
