// Element-wise operators need no integer form: they fuse with the dequantization before them and the quantization after
// them into one pass from integers to integers. These rules clear the way for that, and move integers as they are.
import type { Draft, Node, Rule } from "@kernlet/graph";
import { integerRange, tensor } from "@kernlet/tensor-types";
import { bytesBehind, floatsOf, isBytes, isPerTensor, type Scaling, scalingOf } from "./quantized.ts";

const FLOATS = { dtype: "float32", shape: [-1] } as const;

/** The inputs with which a node does the same to the integers behind its first. */
function inputsForIntegers(
  draft: Draft,
  { operator, inputs, attributes }: Node,
  scaling: Scaling,
): Node["inputs"] | undefined {
  const [, ...rest] = inputs;
  if (operator === "resize" && (attributes.mode !== "nearest" || attributes.placement === "crop")) return undefined;
  if (operator !== "padAxes") return [scaling.stored, ...rest];
  const [amounts, filler, axes] = rest;
  const isZero = filler === undefined || `${floatsOf(draft.values[filler])}` === "0";
  return isZero ? [scaling.stored, amounts, scaling.node.inputs[2], axes] : undefined;
}

/** Dequantizes after an operator that only picks elements, where it may meet a quantization or a product. */
export const moveIntegers: Rule = {
  operators:
    `channelsToPixels expand flatten gather insertAxes maxPool padAxes pixelsToChannels removeAxes reshape resize
    sliceAxes split chunk tile transpose`.split(/\s+/),
  apply(draft, node) {
    const scaling = bytesBehind(draft, node.inputs[0]);
    const inputs = isPerTensor(scaling) && inputsForIntegers(draft, node, scaling);
    if (!scaling || !inputs) return false;
    // A product takes transposed weights as they lie.
    const { dtype, read } = draft.values[scaling.stored];
    if (read && node.operator === "transpose") return false;
    const types = node.outputs.map(() => ({ dtype, shape: [-1] }));
    const moved = draft.node(node.operator, inputs, types, node.attributes);
    draft.label = scaling.node.label;
    for (const [i, value] of moved.entries())
      draft.node("dequantizeLinear", scaling.node.inputs.with(0, value), [node.outputs[i]]);
    return true;
  },
};

/** Gives an element-wise operator a dequantization of its own, since one that others read too cannot fuse. */
export const dequantizeApart: Rule = {
  operators: "add subtract multiply divide clip relu leakyRelu prelu sigmoid tanh hardSwish gelu select".split(" "),
  apply(draft, { operator, label, inputs, outputs, attributes }) {
    const own = inputs.map((value) => {
      const scaling = draft.soleWriter(value) ? undefined : bytesBehind(draft, value);
      if (!scaling || draft.values[scaling.stored].read) return value;
      draft.label = scaling.node.label;
      return draft.op("dequantizeLinear", scaling.node.inputs, scaling.node.attributes, FLOATS);
    });
    draft.label = label;
    draft.node(operator, own, outputs, attributes);
    return own.some((value, i) => value !== inputs[i]);
  },
};

/** The input of a clamp that does nothing that the quantization's own saturation would not. */
function unclamped(
  draft: Draft,
  value: number | undefined,
  { stored, scales, zeroPoints }: Scaling,
): number | undefined {
  const node = draft.writer(value, "relu") ?? draft.writer(value, "clip");
  if (!node) return undefined;
  const { min = node.operator === "relu" ? 0 : -Infinity, max = Infinity } = node.attributes as Record<string, number>;
  const [low, high] = [min, max].map((bound) => bound / scales[0] + zeroPoints[0]);
  const [least, most] = integerRange(draft.values[stored].dtype);
  const isIdle = low < least + 0.49 && high > most - 0.49;
  return isIdle ? node.inputs[0] : undefined;
}

/** Has the sums of an integer product scaled straight to the steps of the result, which spares a division. */
function requantize(draft: Draft, value: number | undefined, { node, scales: [step] }: Scaling): boolean {
  const relu = draft.soleWriter(value, "relu");
  const sums = scalingOf(draft, draft.soleWriter(relu?.inputs[0] ?? value, "dequantizeLinear"));
  if (!sums || draft.values[sums.stored].dtype !== "float32" || step === 1) return false;
  const factors = draft.constant(
    tensor(
      "float32",
      [sums.scales.length],
      sums.scales.map((scale) => scale / step),
    ),
  );
  const steps = draft.op("dequantizeLinear", sums.node.inputs.with(1, factors), sums.node.attributes, FLOATS);
  const one = draft.constant(tensor("float32", [], [1]));
  draft.node("quantizeLinear", [relu ? draft.op("relu", [steps]) : steps, one, node.inputs[2]], node.outputs);
  return true;
}

/** Quantizes each part of a concatenation, so that those that have the result's scale are just copied. */
function quantizeParts(draft: Draft, value: number | undefined, { node, stored }: Scaling): boolean {
  const joining = draft.soleWriter(value, "concat");
  if (!joining) return false;
  const type = { dtype: draft.values[stored].dtype, shape: [-1] };
  const parts = joining.inputs.map((part) => draft.op("quantizeLinear", node.inputs.with(0, part), {}, type));
  draft.label = joining.label;
  draft.node("concat", parts, node.outputs, joining.attributes);
  return true;
}

/** Sums a whole image's integers where they lie. */
function averageIntegers(draft: Draft, value: number | undefined, output: Scaling): boolean {
  const pool = draft.soleWriter(value, "averagePool");
  const input = bytesBehind(draft, pool?.inputs[0]);
  if (!pool || pool.attributes.window || !isPerTensor(input)) return false;
  const [from, to] = [input, output].map(({ stored, scales, zeroPoints }) => ({
    dtype: draft.values[stored].dtype,
    shape: [-1],
    quantization: { scale: scales[0], zeroPoint: zeroPoints[0] },
  }));
  draft.label = pool.label;
  const means = draft.op("averagePool", [draft.op("identity", [input.stored], {}, from)], pool.attributes, to);
  draft.node("identity", [means], [output.stored]);
  return true;
}

/** Shortens the way from what a quantization reads to its result. */
export const simplifyQuantization: Rule = {
  operators: ["quantizeLinear"],
  apply(draft, node) {
    const output = scalingOf(draft, node);
    if (!isPerTensor(output) || !isBytes(draft, output.stored)) return false;
    const [value] = node.inputs;
    const input = bytesBehind(draft, value);
    const meaning = ({ stored, scales, zeroPoints }: Scaling): string =>
      `${draft.values[stored].dtype} ${scales} ${zeroPoints}`;
    if (isPerTensor(input) && meaning(input) === meaning(output)) {
      draft.node("identity", [input.stored], node.outputs);
      return true;
    }
    const source = unclamped(draft, value, output);
    if (source === undefined)
      return [requantize, quantizeParts, averageIntegers].some((rule) => rule(draft, value, output));
    draft.node("quantizeLinear", node.inputs.with(0, source), node.outputs);
    return true;
  },
};
