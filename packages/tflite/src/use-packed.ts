import type { Node, Value } from "@kernlet/graph";
import { itemAt, unsupported } from "./errors.ts";
import type { TensorBuilder } from "./tensor-builder.ts";
import type { FileTensor, Packed } from "./tensors/packed.ts";

type Unwritten = Omit<Node, "outputs">;

/** So that weights which several operators share are packed once. */
const added = new WeakMap<Packed, [weights: number, scales: number]>();

function operandsOf(builder: TensorBuilder, packed: Packed): [weights: number, scales: number] {
  const { weights, scales } = packed;
  const widened = (tensor: number): number => {
    const { name, shape } = itemAt(builder.tensors, tensor, "tensor");
    const blocks = (8 * weights.shape[1]) / packed.bits / packed.blockSize;
    const floats = builder.op("cast", [tensor], {}, { name, dtype: "float32", shape });
    return builder.op("reshape", [floats, builder.ints([weights.shape[0], blocks])]);
  };
  const own = added.get(packed) ?? [
    builder.value(weights),
    typeof scales === "number" ? widened(scales) : builder.value(scales),
  ];
  added.set(packed, own);
  return own;
}

/** A node in the form that takes its weights packed, if it has such weights and such a form. */
export function usePacked(builder: TensorBuilder, node: Unwritten, outputs: readonly Value[]): Unwritten {
  const { operator, inputs, attributes } = node;
  const tensors = inputs.map((value = -1): FileTensor | undefined => builder.tensors[value]);
  const { packed, shape = [] } = tensors[1] ?? {};
  const isProduct = operator === "fullyConnected" && builder.values[inputs[0] ?? -1]?.dtype === "float32";
  const isTaken = packed && outputs[0]?.dtype === "float32" && (isProduct || operator === "embeddingLookup");
  if (tensors.some((tensor, i) => tensor?.packed && !tensor.quantization && !(isTaken && i === 1))) {
    throw unsupported("blockwise quantization, but for the weights of FULLY_CONNECTED or EMBEDDING_LOOKUP in float32,");
  }
  if (!isTaken) return node;
  builder.label = node.label;
  const [[weights, scales], { bits, blockSize }] = [operandsOf(builder, packed), packed];
  if (!isProduct) {
    const options = { bits, blockSize, axis: 0, blockAxis: 1, fromEnd: false };
    return { ...node, operator: "gatherBlocks", inputs: [weights, inputs[0], scales], attributes: options };
  }
  // LiteRT rounds the input to 8 bits.
  const options = { ...attributes, bits, blockSize, columns: shape[0], depth: shape[1], mayRound: true };
  return {
    ...node,
    operator: "fullyConnectedBlocks",
    inputs: [inputs[0], weights, scales, inputs[2]],
    attributes: options,
  };
}
