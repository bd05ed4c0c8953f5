import { convert } from "@kernlet/convert";
import {
  type Axis,
  blockedRegions,
  denseStrides,
  deriveConstant,
  packedType,
  rearrange,
  sizesOf,
  stridesIn,
} from "@kernlet/tensor-ops/scheduling";
import {
  allFixed,
  isConstant,
  type Operand,
  pinned,
  type Size,
  type Sizes,
  type Trace,
} from "@kernlet/tensor-ops/steps";
import type { Capabilities } from "../capabilities.ts";
import { roundUp } from "../round-up.ts";
import { lanesFitting, QUAD } from "./vectors.ts";

/** Where the elements of a product's right operand lie. */
export interface Right {
  readonly offset: Size;
  readonly rowStride: Size;
  readonly columnStride: Size;
  readonly zeroPoint: number;
  /** Whether a tile's columns can be read at once. */
  readonly hasVectors: boolean;
  readonly isHalf?: boolean;
}

/** A stack of matrices as they lie in a tensor. */
export interface Matrices {
  readonly source: Operand;
  readonly offset: Size;
  readonly stack: readonly Axis[];
  readonly rows: Axis;
  readonly columns: Axis;
  readonly zeroPoint: number;
}

function halved(weights: Operand): Operand {
  const { shape } = pinned(weights);
  return deriveConstant([weights], "float16", { dtype: "float16", shape }, (out, floats) => {
    convert(floats, "float16", { out: out as Uint16Array });
  });
}

/**
 * The right operand of a product, where its elements lie, and the strides of its stack. Constants are laid out row
 * after row in whole vectors, so that neighbouring threads read neighbouring memory. Any others are read in place.
 */
export function rightOf(trace: Trace, matrices: Matrices, { usesFloat16 }: Capabilities): [Operand, Right, Sizes] {
  const { source, offset, stack, rows, columns, zeroPoint } = matrices;
  const sizes = sizesOf([...stack, rows, columns]);
  if (!isConstant(source) || !allFixed(sizes)) {
    const hasVectors = columns.stride === 1 && lanesFitting([offset, columns.size, ...stridesIn([...stack, rows])]) > 1;
    const right = { offset, rowStride: rows.stride, columnStride: columns.stride, zeroPoint, hasVectors };
    return [source, right, stridesIn(stack)];
  }
  const shape = sizes.with(-1, roundUp(sizes[sizes.length - 1], QUAD));
  const strides = denseStrides(shape);
  const moves = [...stack, rows, columns].map(({ size, stride }, axis) => [size, stride, strides[axis]] as const);
  const type = { dtype: packedType(source, zeroPoint), shape };
  const packed = rearrange(trace, source, type, blockedRegions(moves, [], offset), zeroPoint);
  const isHalf = usesFloat16 && type.dtype === "float32";
  const right = {
    offset: 0,
    rowStride: strides[stack.length],
    columnStride: 1,
    zeroPoint: 0,
    hasVectors: true,
    isHalf,
  };
  return [isHalf ? halved(packed) : packed, right, strides.slice(0, -2)];
}
