import { tensor } from "@kernlet/tensor-types";
import { produce } from "../layout/map.ts";
import { pin, times } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { coordinatesOf, indexOf, parallelRows } from "../trace/loops.ts";
import { constantOf, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** Samples a float32 tensor along one axis at fractional `positions`, linearly, and at the edge beyond either end. */
export function interpolate(trace: Trace, input: Operand, axis: number, positions: Float32Array): Operand {
  const size = pin(input.shape[axis]);
  const outer = countOf(input.shape.slice(0, axis));
  const inner = countOf(input.shape.slice(axis + 1));
  const { length } = positions;
  const { lanes } = trace.target;
  const table = constantOf(
    tensor(
      "float32",
      [length],
      positions.map((at) => Math.min(Math.max(at, 0), size - 1)),
    ),
  );
  return produce(trace, { dtype: "float32", shape: input.shape.with(axis, length) }, [times(outer, length), inner], {
    name: "interpolate",
    inputs: [input, table],
    build(k, [source, places], sink) {
      parallelRows(k, trace.target, times(outer, length), inner, (row, inPieces) => {
        const [slice, step] = coordinatesOf(row, [outer, length]);
        const place = places.load(step);
        const below = place.to("i32").min(size - 1);
        const fraction = place.sub(below.to("f32"));
        const starts = [below, below.add(1).min(size - 1)].map((at) => slice.mul(size).add(at).mul(indexOf(inner)));
        inPieces(lanes, (column, count) => {
          const [low, high] = starts.map((start) => source.load(start.add(column), lanes, { count }));
          sink(row, column, [high.sub(low).mulAdd(fraction, low)], count);
        });
      });
    },
  });
}
