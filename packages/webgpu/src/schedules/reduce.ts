import type { Value } from "@kernlet/kerngen";
import {
  type Axis,
  axesOf,
  coordinatesOf,
  elementOf,
  mergeAxes,
  offsetOf,
  quotient,
  reshaped,
  sizesOf,
  sizeValue,
  stridedOf,
  stridesIn,
} from "@kernlet/tensor-ops/scheduling";
import {
  countOf,
  identity,
  indexOf,
  isFixed,
  type Operand,
  type Reduction,
  type Trace,
  times,
} from "@kernlet/tensor-ops/steps";
import { GROUP_SIZE } from "../capabilities.ts";
import { inSlices, slicingFor } from "./slices.ts";
import { produceOnGpu } from "./traits.ts";
import { lanesFitting } from "./vectors.ts";

/** A workgroup combines at most this many terms of a few results. Longer reductions take a second pass. */
const MOST_TERMS = 128 * GROUP_SIZE;
const FEW_RESULTS = 256;

const PARTIAL_TYPES = { f32: "float32", i32: "int32" } as const;

/** Reduces a tensor where it lies, with `chunks` results for each: those of so many runs of its terms. */
function reduceChunks(
  trace: Trace,
  input: Operand,
  axes: readonly number[],
  reduction: Reduction,
  chunks: number,
): Operand {
  const { source, shape, strides, offset } = stridedOf(input);
  const { start, combine, term = identity } = reduction;
  const all = axesOf(shape, strides);
  const [reduced, kept] = [true, false].map((wanted) =>
    mergeAxes(all.filter((_, axis) => axes.includes(axis) === wanted)),
  );
  const last = kept.pop() as Axis;
  const isWide = [start.element, elementOf(source)].some((element) => element.endsWith("64"));
  const lanes =
    isWide || last.stride !== 1 ? 1 : lanesFitting([last.size, offset, ...stridesIn([...kept, ...reduced])]);
  const [rows, terms] = [countOf([chunks, ...sizesOf(kept)]), countOf(sizesOf(reduced))];
  const steps = isFixed(terms) ? Math.ceil(terms / chunks) : terms;
  const vectors = quotient(last.size, lanes);
  const slicing = {
    ...slicingFor(times(rows, vectors), start.element === "bool" ? 1 : steps),
    isAlongSteps: reduced.at(-1)?.stride === 1,
  };
  return produceOnGpu(trace, { ...reduction.type, shape: [rows, last.size] }, [rows, last.size], {
    name: "reduce",
    inputs: [source],
    build: (k, [buffer], sink) =>
      inSlices(k, slicing, combine, (item, eachStep) => {
        const [row, vector] = coordinatesOf(item, [rows, vectors]);
        const [chunk, ...position] = coordinatesOf(row, [chunks, ...sizesOf(kept)]);
        const column = vector.mul(lanes);
        const origin = offsetOf([...position, column], stridesIn([...kept, last])).add(indexOf(offset));
        const first = chunks === 1 ? sizeValue(0) : offsetOf([chunk], [steps]);
        const total = k.variable(start.splat(lanes));
        eachStep(chunks === 1 ? steps : sizeValue(terms).sub(first).min(indexOf(steps)), (step) => {
          const at = origin.add(offsetOf(coordinatesOf(first.add(step), sizesOf(reduced)), stridesIn(reduced)));
          total.set(combine(total.get(), term(buffer.load(at, lanes))));
        });
        return { partials: [total.get()], finish: (_: unknown, whole: Value) => sink(row, column, [whole], lanes) };
      }),
  });
}

export function reduce(
  trace: Trace,
  input: Operand,
  axes: readonly number[],
  reduction: Reduction,
): Operand | undefined {
  const { start, type } = reduction;
  if (start.element === "f64" || input.dtype === "float64" || input.shape.includes(0)) return undefined;
  const shape = input.shape.map((size, axis) => (axes.includes(axis) ? 1 : size));
  const [results, terms] = [countOf(shape), countOf(axes.map((axis) => input.shape[axis]))];
  const isLong = isFixed(results) && isFixed(terms) && results <= FEW_RESULTS && terms > MOST_TERMS;
  if (!isLong || (start.element !== "f32" && start.element !== "i32")) {
    return reshaped(reduceChunks(trace, input, axes, reduction, 1), shape);
  }
  const chunks = Math.ceil((8 * terms) / MOST_TERMS);
  const partials = reduceChunks(
    trace,
    input,
    axes,
    { ...reduction, type: { dtype: PARTIAL_TYPES[start.element] } },
    chunks,
  );
  const rest = { type, start, combine: reduction.combine };
  return reshaped(reduceChunks(trace, reshaped(partials, [chunks, results]), [0], rest, 1), shape);
}
