import { constant, type Index, type Value } from "@kernlet/kerngen";
import { tensor } from "@kernlet/tensor-types";
import { produce } from "../layout/map.ts";
import type { Blend } from "../layout/resampling.ts";
import { times } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { coordinatesOf, indexOf, loopInPieces, parallel } from "../trace/loops.ts";
import { constantOf, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** Up to this many taps, a row's places and weights stay in registers. */
const MOST_UNROLLED_TAPS = 4;

/** Makes each position along one axis of a float32 tensor a weighted sum of some of the input's. */
export function blend(trace: Trace, input: Operand, axis: number, { taps, picks, weights }: Blend): Operand {
  const [outer, inner] = [input.shape.slice(0, axis), input.shape.slice(axis + 1)].map(countOf);
  const length = picks.length / taps;
  const lanes = inner === 1 ? 1 : trace.target.lanes;
  const tables = [tensor("int32", [picks.length], picks), tensor("float32", [picks.length], weights)];
  return produce(trace, { dtype: "float32", shape: input.shape.with(axis, length) }, [times(outer, length), inner], {
    name: "blend",
    inputs: [input, ...tables.map(constantOf)],
    build(k, [source, positions, factors], sink) {
      parallel(k, times(outer, length), (row) => {
        const [slice, step] = coordinatesOf(row, [outer, length]);
        const termAt = (tap: Index): Value[] => {
          const entry = step.mul(taps).add(tap);
          const position = slice.mul(indexOf(input.shape[axis])).add(positions.load(entry));
          return [position.mul(indexOf(inner)), factors.load(entry)];
        };
        const terms = taps <= MOST_UNROLLED_TAPS ? Array.from({ length: taps }, (_, tap) => termAt(tap)) : undefined;
        loopInPieces(k, inner, lanes, (column, count) => {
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
