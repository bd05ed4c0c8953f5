// What the rules for quantized models ask of a graph.
import type { Draft, Node, Value } from "@kernlet/graph";
import { elementCount } from "@kernlet/tensor-types";

/**
 * Layers share their lists of zero points, but a file could share a huge one among all of its nodes. So each constant
 * is decoded this many times, or as often as it takes to reach so many numbers.
 */
const [MOST_DECODINGS, MOST_NUMBERS] = [32, 2 ** 20];
const decodings = new WeakMap<Value, number>();

/** The numbers of a constant scalar or vector. */
export function numbersOf(value: Value | undefined): Float32Array | undefined {
  if (!value?.read || !/^(float32|u?int(8|16|32))$/.test(value.dtype)) return undefined;
  const count = elementCount(value.shape);
  if (count === 0 || (count > 1 && value.shape.length > 1)) return undefined;
  const times = (decodings.get(value) ?? 0) + 1;
  decodings.set(value, times);
  return times > MOST_DECODINGS && times * count > MOST_NUMBERS ? undefined : (value.read().data as Float32Array);
}

/** The same, if they are float32. */
export function floatsOf(value: Value | undefined): Float32Array | undefined {
  return value?.dtype === "float32" ? numbersOf(value) : undefined;
}

/** The constant scales and zero points of a `quantizeLinear` or `dequantizeLinear` node that has no blocks. */
export interface Scaling {
  readonly node: Node;
  /** The value that holds the integers. */
  readonly stored: number;
  readonly scales: Float32Array;
  readonly zeroPoints: ArrayLike<number> & Iterable<number>;
  /** Missing if one scale and zero point serve all elements. */
  readonly axis?: number;
}

export function scalingOf(draft: Draft, node: Node | undefined): Scaling | undefined {
  if (!node) return undefined;
  const { operator, inputs, outputs, attributes } = node;
  const scales = floatsOf(draft.values[inputs[1] ?? -1]);
  const zeroPoints = inputs[2] === undefined ? [0] : numbersOf(draft.values[inputs[2]]);
  if (!scales || !zeroPoints || (attributes.precision ?? "float32") !== "float32") return undefined;
  const stored = (operator === "quantizeLinear" ? outputs[0] : inputs[0]) as number;
  if (scales.length * zeroPoints.length === 1) return { node, stored, scales, zeroPoints };
  return attributes.blockSize ? undefined : { node, stored, scales, zeroPoints, axis: attributes.axis as number };
}

export function isBytes(draft: Draft, value: number): boolean {
  return /^u?int8$/.test(draft.values[value].dtype);
}

/** How a value comes from 8-bit integers, if it does. */
export function bytesBehind(draft: Draft, value: number | undefined): Scaling | undefined {
  const scaling = scalingOf(draft, draft.writer(value, "dequantizeLinear"));
  return scaling && isBytes(draft, scaling.stored) ? scaling : undefined;
}

/** Whether there is one scale and zero point, and greater integers stand for greater numbers. */
export function isPerTensor(scaling: Scaling | undefined): scaling is Scaling {
  return scaling !== undefined && scaling.axis === undefined && scaling.scales[0] > 1e-30 && scaling.scales[0] < 1e30;
}
