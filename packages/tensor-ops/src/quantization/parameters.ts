// Scales and zero points that are tensors of their own, and so may be known only when a model runs.
import { constant, type Value } from "@kernlet/kerngen";
import { elementCount, normalizeAxis, type TensorType } from "@kernlet/tensor-types";
import { gatherRuns } from "../kernels/gather.ts";
import type { MapOptions } from "../layout/copy.ts";
import { map } from "../layout/map.ts";
import { requireIntegers, requireShape } from "../operator/checks.ts";
import { equal, pin } from "../sizes/arithmetic.ts";
import { broadcast, countOf, denseStrides, pinAll } from "../sizes/shapes.ts";
import { offsetOf } from "../trace/loops.ts";
import { constantValue, elementOf, isConstant, loadedElement, type Operand, reshaped } from "../trace/operand.ts";
import type { Formula } from "../trace/steps.ts";
import type { Trace } from "../trace/trace.ts";

/** Which elements each scale and zero point is for. A single one is for all, whatever these say. */
export interface Granularity {
  /** 0 by default. Without blocks, a vector has a parameter for each position along it, and any other is broadcast. */
  readonly axis?: number;
  /** The parameters have the tensor's shape, but for one to each block of this many along `axis`. 0 for no blocks. */
  readonly blockSize?: number;
}

export function isSingle({ shape }: Operand): boolean {
  return countOf(shape) === 1;
}

function isBroadcast(parameter: Operand | undefined, { blockSize }: Granularity): boolean {
  return parameter !== undefined && !blockSize && parameter.shape.length > 1 && !isSingle(parameter);
}

/** Checks a parameter's shape, and gives the axis along which it varies. */
function axisOf(input: Operand, parameter: Operand, { axis: given = 0, blockSize = 0 }: Granularity): number {
  requireIntegers("blockSize", [blockSize], 1, 0);
  const { shape } = input;
  const axis = shape.length === 1 ? 0 : normalizeAxis(given, shape.length);
  const expected = blockSize ? shape.with(axis, Math.ceil(pin(shape[axis]) / blockSize)) : [shape[axis]];
  requireShape("the scales and zero points", parameter, expected);
  return axis;
}

/** A parameter in a shape that broadcasts to the input's. */
function spread(trace: Trace, input: Operand, parameter: Operand, granularity: Granularity): Operand {
  if (equal(countOf(parameter.shape), 1)) return reshaped(parameter, []);
  if (isBroadcast(parameter, granularity)) {
    requireShape("the input", input, broadcast(input.shape, parameter.shape));
    return parameter;
  }
  const [{ shape }, axis, { blockSize }] = [input, axisOf(input, parameter, granularity), granularity];
  if (!blockSize) return reshaped(parameter, [shape[axis], ...shape.slice(axis + 1).map(() => 1)]);
  const block = Math.min(blockSize, pin(shape[axis]));
  return gatherRuns(trace, [parameter], shape.slice(0, axis + 1), shape, (coordinates) =>
    offsetOf(coordinates.with(axis, coordinates[axis].div(block)), denseStrides(parameter.shape)),
  );
}

/**
 * Maps a tensor and its parameters. One that is a single constant, or missing and so 0, reaches the formula as a
 * literal: a fused kernel can take only so many sources.
 */
export function mapWithParameters(
  trace: Trace,
  [input, ...parameters]: readonly [Operand, ...(Operand | undefined)[]],
  granularity: Granularity,
  type: Omit<TensorType, "shape">,
  formula: Formula,
  options?: MapOptions,
): Operand {
  const loaded = parameters.filter((own): own is Operand => own !== undefined && !(isConstant(own) && isSingle(own)));
  const literals = parameters.map((own) => (own && !loaded.includes(own) ? Number(constantValue(own).data[0]) : 0));
  const withLiterals = (x: Value, ...values: Value[]): Value =>
    formula(
      x,
      ...parameters.map(
        (own, i) =>
          values[loaded.indexOf(own as Operand)] ?? constant(own ? loadedElement(elementOf(own)) : "i32", literals[i]),
      ),
    );
  const sources = loaded.map((own) => spread(trace, input, own, granularity));
  return map(trace, [input, ...sources], type, withLiterals, options);
}

/** Visits elements `from` up to `to`, whose parameters start at position `at` and lie `step` apart. */
export type RunVisitor = (from: number, to: number, at: number, step: number) => void;

/** Checks the parameters of a constant, and gives a walk over it in runs, unless they are broadcast. */
export function runsOf(
  input: Operand,
  parameters: readonly (Operand | undefined)[],
  granularity: Granularity,
): ((visit: RunVisitor) => void) | undefined {
  if (parameters.some((own) => isBroadcast(own, granularity))) return undefined;
  const shape = pinAll(input.shape);
  const [axis] = parameters.flatMap((own) => (own && !isSingle(own) ? axisOf(input, own, granularity) : []));
  if (axis === undefined) return (visit) => visit(0, elementCount(shape), 0, 0);
  const [outer, size, inner] = [shape.slice(0, axis), [shape[axis]], shape.slice(axis + 1)].map(elementCount);
  const { blockSize } = granularity;
  const blocks = blockSize ? Math.ceil(size / blockSize) : 0;
  return (visit) => {
    for (let slice = 0; slice < outer && size * inner > 0; slice++) {
      const start = slice * size * inner;
      if (inner === 1 && !blockSize) visit(start, start + size, 0, 1);
      else if (inner === 1 && blockSize) {
        for (let i = 0; i < size; i += blockSize) {
          visit(start + i, start + Math.min(i + blockSize, size), slice * blocks + i / blockSize, 0);
        }
      } else {
        for (let i = 0; i < size; i++) {
          const at = blockSize ? (slice * blocks + Math.floor(i / blockSize)) * inner : i;
          visit(start + i * inner, start + (i + 1) * inner, at, blockSize ? 1 : 0);
        }
      }
    }
  };
}
