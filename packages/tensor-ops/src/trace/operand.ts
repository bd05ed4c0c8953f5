import { storageElement } from "@kernlet/convert";
import type { Element } from "@kernlet/kerngen";
import {
  byteLength,
  bytesOf,
  checkShape,
  elementCount,
  formatShape,
  formatType,
  KernletError,
  type Shape,
  type Tensor,
  type TensorType,
  type TypedArray,
  tensorFromBytes,
  typeOf,
  zeros,
} from "@kernlet/tensor-types";

/** Kernels index with 32-bit signed integers. */
const LARGEST_TENSOR = 2 ** 31 - 1;

/** The data of a tensor, which all of its reshaped forms share. */
export interface Storage {
  /** Grows with each new storage. */
  readonly id: number;
  /** The type of the operand that it was made for. */
  readonly type: TensorType;
  /** 0 for strings, which never enter a kernel's memory. */
  readonly byteLength: number;
  /** Present on constants: gives their data, which may be computed anew each time. */
  readonly read?: () => Tensor;
  /** Present on constants: writes their data into zeroed memory. */
  readonly write?: (target: Uint8Array) => void;
  /** How many constants must be computed, one from another, to read this one. */
  readonly depth: number;
  /** A constant that is quicker to read, and has its zeros in about the same places. */
  readonly sameZeros?: Operand;
  /** Constants made from this one, by the recipe that made them. */
  derived?: Map<string, readonly Operand[]>;
}

/**
 * A tensor while operators are being prepared: its type is known, and its data only if it is a constant.
 * A dimension of -1, which only a host step can give, is not known until that step has run.
 */
export interface Operand extends TensorType {
  readonly storage: Storage;
}

let lastId = 0;

/** Whether every dimension is known. */
export function hasKnownShape({ shape }: TensorType): boolean {
  return !shape.includes(-1);
}

/** An operand with storage of its own. */
export function newOperand(
  type: TensorType,
  content: Partial<Pick<Storage, "read" | "write" | "depth" | "sameZeros">> = {},
): Operand {
  const sizes = checkShape(type.shape.map((size) => (size === -1 ? 0 : size)));
  const bytes = type.dtype === "string" ? 0 : byteLength({ dtype: type.dtype, shape: sizes });
  // Sizes beside a 0 count too: loops still run over them.
  if (Math.max(bytes, elementCount(sizes.map((size) => size || 1))) > LARGEST_TENSOR) {
    throw new KernletError("LimitExceeded", `${formatType(type)} is larger than the 2 GiB that a tensor may take`);
  }
  return { ...typeOf(type), storage: { id: ++lastId, type: typeOf(type), byteLength: bytes, depth: 0, ...content } };
}

/** A constant whose data `read` gives when it is needed. */
export function lazyConstant(
  type: TensorType,
  read: () => Tensor,
  origin: Partial<Pick<Storage, "depth" | "sameZeros">> = {},
): Operand {
  return newOperand(type, { read, write: (target) => target.set(bytesOf(read())), ...origin });
}

/** A tensor as a constant operand. */
export function constantOf(tensor: Tensor): Operand {
  return lazyConstant(tensor, () => tensor);
}

export function isConstant(operand: Operand): boolean {
  return operand.storage.read !== undefined;
}

/** The data of a storage's tensor, under the type of one of its operands. */
export function retype(tensor: Tensor, type: TensorType): Tensor {
  if (!hasKnownShape(type)) return tensor;
  if (tensor.dtype !== type.dtype) return tensorFromBytes(type, bytesOf(tensor));
  return { ...typeOf(type), data: tensor.data } as Tensor;
}

/** The data of a constant. */
export function constantValue(operand: Operand): Tensor {
  const { read } = operand.storage;
  if (!read) throw new KernletError("InvalidArgument", `${formatType(operand)} is not a constant`);
  return retype(read(), operand);
}

/**
 * Remembers constants that are made from others, so that every shape a model is compiled for gets the same ones,
 * and weights are packed once. They are kept by the newest source, and so go when it goes.
 */
export function remember(
  sources: readonly Operand[],
  recipe: string,
  make: () => readonly Operand[],
): readonly Operand[] {
  if (sources.length === 0) return make();
  const owner = sources.map(({ storage }) => storage).reduce((a, b) => (a.id > b.id ? a : b));
  const key = `${recipe} ${sources.map((source) => `${source.storage.id} ${formatType(source)}`)}`;
  owner.derived ??= new Map();
  const made = owner.derived.get(key) ?? make();
  owner.derived.set(key, made);
  return made;
}

/**
 * A constant that `fill` computes from the data of other constants, straight into the memory that will hold it.
 * @param recipe Differs whenever `fill` would give other data for the same sources.
 */
export function deriveConstant(
  sources: readonly Operand[],
  recipe: string,
  type: TensorType,
  fill: (zeroed: TypedArray, ...sources: Tensor[]) => void,
): Operand {
  const write = (target: Uint8Array): void => {
    fill(tensorFromBytes(type, target).data as TypedArray, ...sources.map(constantValue));
  };
  const read = (): Tensor => {
    const tensor = zeros(type.dtype, type.shape);
    write(bytesOf(tensor));
    return tensor;
  };
  const depth = 1 + Math.max(0, ...sources.map(({ storage }) => storage.depth));
  return remember(sources, `${recipe} ${formatType(type)}`, () => [newOperand(type, { read, write, depth })])[0];
}

/** The same data under another shape, at no cost. */
export function reshaped(operand: Operand, shape: Shape): Operand {
  if (elementCount(checkShape(shape)) !== elementCount(operand.shape)) {
    throw new KernletError("InvalidShape", `cannot reshape ${formatShape(operand.shape)} to ${formatShape(shape)}`);
  }
  return { ...operand, shape };
}

/** The element of the buffer through which a kernel sees such a tensor. A complex number moves as 64 bits. */
export function elementOf({ dtype }: Pick<TensorType, "dtype">): Element {
  if (dtype === "string") throw new KernletError("InvalidType", "expected numbers, got strings");
  return dtype === "complex64" ? "i64" : storageElement(dtype);
}
