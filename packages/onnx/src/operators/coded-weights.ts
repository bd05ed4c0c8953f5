// Weights of four bits that are codes for floats, as the bitsandbytes library stores them.
import type { Value } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import { damaged, Unsupported } from "../errors.ts";
import type { NodeReader, Rows } from "../reading/node.ts";
import { product } from "./matrices.ts";

/** FP4's magnitudes, in twelfths. Its top bit is the sign. */
const FP4 = [0, 1 / 16, 8, 12, 4, 6, 2, 3];

/** NF4: quantiles of a normal distribution. */
const NF4 = [
  -1, -0.6961928, -0.52507305, -0.3949175, -0.28444138, -0.18477343, -0.091050036, 0, 0.0795803, 0.1609302, 0.2461123,
  0.33791524, 0.44070983, 0.562617, 0.72295684, 1,
];

function levelsOf(kind: number): readonly number[] {
  if (kind === 0) return [12, -12].flatMap((unit) => FP4.map((magnitude) => magnitude / unit));
  if (kind === 1) return NF4;
  throw new Unsupported(`quant_type ${kind}`);
}

function multiply(n: NodeReader): Value {
  n.ignore("training_mode");
  const [depth, columns, blockSize] = [n.int("K"), n.int("N"), n.int("block_size")];
  if (Math.min(depth, columns, blockSize) < 1) throw damaged("K, N and block_size must be above 0");
  const levels = levelsOf(n.int("quant_type"));
  // The first of a byte's two codes is its high half.
  const pairs = levels.flatMap((first) => levels.flatMap((second) => [first, second]));
  const table = n.writer.constant(tensor("float32", [256, 2], pairs));
  const decoded = n.op("gather", [table, n.cast(n.input(1), "int32")], { axis: 0 });
  const scales = n.op("expand", [n.op("reshape", [n.input(2), [-1, 1]]), [Math.min(blockSize, depth * columns)]]);
  // Blocks run on from row to row, and the last may be short.
  const asMatrix = (value: Value): Value =>
    n.op("reshape", [n.op("sliceAxes", [n.op("reshape", [value, [-1]]), [0], [depth * columns]]), [columns, depth]]);
  const weights = n.op("multiply", [decoded, scales].map(asMatrix));
  return product(n, n.input(0), weights, { transposeB: n.flag("transB", true) });
}

export const codedWeights: Rows = { "com.microsoft.MatMulBnb4": multiply };
