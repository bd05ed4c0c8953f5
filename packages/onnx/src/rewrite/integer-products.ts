import type { Draft, Node, Rule } from "@kernlet/graph";
import { type Shape, type Tensor, tensor } from "@kernlet/tensor-types";
import { bytesBehind, isPerTensor, numbersOf, type Scaling, scalingOf } from "./quantized.ts";

const FLOATS = { dtype: "float32", shape: [-1] } as const;
/** What integer products allow for beside their sums. */
const LARGEST_BIAS = 2 ** 30;

/** The shape of a constant, also once it has been quantized or dequantized. */
function weightsShape(draft: Draft, value: number | undefined): Shape | undefined {
  const stored = draft.writer(value, "dequantizeLinear")?.inputs[0] ?? value;
  const { read, shape } = draft.values[draft.writer(stored, "quantizeLinear")?.inputs[0] ?? stored ?? -1] ?? {};
  return read && shape;
}

/** The scales of a product's sums, if the weights have one for all, or one for each position along `outputAxis`. */
function scalesOfSums(draft: Draft, input: Scaling, weights: Scaling, outputAxis: number): Float32Array | undefined {
  const rank = weightsShape(draft, weights.stored)?.length ?? 0;
  const { axis } = weights;
  const fits =
    axis === undefined || (rank > 1 && [outputAxis, outputAxis + (outputAxis < 0 ? rank : -rank)].includes(axis));
  return fits ? weights.scales.map((scale) => scale * input.scales[0]) : undefined;
}

function constantOf(draft: Draft, floats: Float32Array): number {
  return draft.constant(tensor("float32", [floats.length], floats));
}

function integerInputs(input: Scaling, weights: Scaling): Node["inputs"] {
  return [input.stored, weights.stored, input.node.inputs[2], weights.node.inputs[2]];
}

/** The int32 constant behind a bias, if it has the scales of the sums and can be added to them as it is. */
function integerBias(draft: Draft, bias: number | undefined, scales: Float32Array): number | undefined {
  const scaling = scalingOf(draft, draft.writer(bias, "dequantizeLinear"));
  const value = scaling && draft.values[scaling.stored];
  const integers = value?.dtype === "int32" && numbersOf(value);
  if (!scaling || !integers || [...scaling.zeroPoints].some(Boolean)) return undefined;
  const at = (list: Float32Array, channel: number): number => list[list.length > 1 ? channel : 0];
  const fits = (x: number, channel: number): boolean =>
    Math.abs(x) < LARGEST_BIAS && Math.abs(at(scaling.scales, channel) / at(scales, channel) - 1) < 1e-6;
  return integers.every(fits) ? scaling.stored : undefined;
}

/** Convolves the integers behind a dequantized image and filter, and scales the sums. */
export const convolveIntegers: Rule = {
  operators: ["convolution", "transposeConvolution"],
  apply(draft, { operator, inputs, outputs, attributes }) {
    const [input, filter, bias] = [bytesBehind(draft, inputs[0]), bytesBehind(draft, inputs[1]), inputs[2]];
    if (!isPerTensor(input) || !filter || attributes.activation || !attributes.channelsFirst) return false;
    const isTransposed = operator !== "convolution";
    const scales = scalesOfSums(draft, input, filter, isTransposed ? 1 : 0);
    if (!scales || (isTransposed && filter.axis !== undefined && attributes.groups !== 1)) return false;
    const first = integerBias(draft, bias, scales);
    const name = isTransposed ? "integerTransposeConvolution" : "integerConvolution";
    const sums = draft.op(name, [...integerInputs(input, filter), undefined, first], attributes, FLOATS);
    const factors = constantOf(draft, scales);
    if (first === undefined && bias !== undefined) {
      const [channels] = weightsShape(draft, bias) ?? [];
      if (channels === undefined) return false;
      const repeated = (): Tensor => tensor("float32", [channels], new Float32Array(channels).fill(scales[0]));
      const each = scales.length > 1 ? factors : draft.value({ ...FLOATS, shape: [channels], read: repeated });
      draft.node("scaleChannels", [sums, each, bias], outputs);
    } else draft.node("dequantizeLinear", [sums, factors], outputs, { axis: 1 });
    return true;
  },
};

/** The matrix of weights that a value is the transpose of, as PyTorch writes a linear layer. */
export function untransposed(draft: Draft, value: number | undefined): number | undefined {
  const [matrix, order] = draft.writer(value, "transpose")?.inputs ?? [];
  const isSwap = order === undefined || `${draft.intsOf(order)}` === "1,0";
  return isSwap && weightsShape(draft, matrix)?.length === 2 ? matrix : undefined;
}

/** Multiplies the integers behind two dequantized matrices, and scales the sums. */
export const multiplyIntegers: Rule = {
  operators: ["matmul"],
  apply(draft, { inputs, outputs, attributes }) {
    const turned = untransposed(draft, inputs[1]);
    const [input, weights] = [bytesBehind(draft, inputs[0]), bytesBehind(draft, turned ?? inputs[1])];
    if (!isPerTensor(input) || !weights || attributes.activation) return false;
    const transposeB = Boolean(attributes.transposeB) !== (turned !== undefined);
    const scales = scalesOfSums(draft, input, weights, transposeB ? -2 : -1);
    if (!scales) return false;
    const sums = draft.op("integerMatmul", integerInputs(input, weights), { ...attributes, transposeB }, FLOATS);
    draft.node("dequantizeLinear", [sums, constantOf(draft, scales)], outputs, { axis: -1 });
    return true;
  },
};
