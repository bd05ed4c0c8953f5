import { storageElement } from "@kernlet/convert";
import { type Element, elementBytes } from "@kernlet/kerngen";
import {
  bytesOf,
  checkShape,
  elementCount,
  formatType,
  KernletError,
  PART_ELEMENTS,
  type ReadTensor,
  type Tensor,
  type TensorType,
  type TypedArray,
  tensorFromBytes,
  typeInfo,
  typeOf,
  zeros,
} from "@kernlet/tensor-types";
import { atLeast, equal, exampleOf, isFixed, type OpenSize, pin, type Size, times } from "../sizes/arithmetic.ts";
import { countOf, exampleType, type OpenType, pinned, type Sizes, showShape } from "../sizes/shapes.ts";

/** Kernels index with 32-bit signed integers. */
const LARGEST_TENSOR = 2 ** 31 - 1;

/** The elements of `source` that lie at `offset + sum(coordinate * stride)`, for each position of `shape`. */
export interface Strided {
  readonly source: Operand;
  readonly shape: Sizes;
  readonly strides: Sizes;
  readonly offset: Size;
}

/** The data of a tensor, which all of its reshaped forms share. */
export interface Storage {
  /** Grows with each new storage. */
  readonly id: number;
  /** The type of the operand that it was made for. Open sizes have their example values here, and in `byteLength`. */
  readonly type: TensorType;
  /** 0 for strings, which never enter a kernel's memory. */
  readonly byteLength: number;
  /** Its shape and its bytes in every run, if they differ from run to run. */
  readonly open?: { readonly shape: Sizes; readonly bytes: Size };
  /** Present if it is a copy that never changes: what takes strides may read the original, and the copy may then go. */
  readonly origin?: Strided;
  /** Present if it repeats a smaller tensor. Only steps that gain from knowing that read the original. */
  readonly repeats?: Strided;
  /**
   * Present on a cache of `[batches, heads, length, size]`: int32 that say how many rows each head has room for. That
   * is its length, unless all that read it take this too.
   */
  readonly room?: Operand;
  /** Present if its data follows from open sizes alone: one of those, and its elements where they are sizes too. */
  follows?: { readonly size: OpenSize; readonly elements?: Sizes };
  /** Present on constants: gives their data, which may be computed anew each time. */
  readonly read?: ReadTensor;
  /** Present on constants: writes their data into zeroed memory. */
  readonly write?: (target: Uint8Array) => void;
  /** How many constants must be computed, one from another, to read this one. */
  readonly depth: number;
  /** A constant that is quicker to read, and has its zeros in about the same places. */
  readonly sameZeros?: FixedOperand;
  /** Constants made from this one, by the recipe that made them. */
  derived?: Map<string, readonly FixedOperand[]>;
}

/**
 * A tensor while operators are being prepared: its type is known, and its data only if it is a constant.
 * A dimension of -1, which only a host step can give, is not known until that step has run.
 */
export interface Operand<S extends Size = Size> extends OpenType<S> {
  readonly storage: Storage;
}

/** An operand whose sizes are numbers. */
export type FixedOperand = Operand<number>;

let lastId = 0;

/** Whether no dimension depends on data. */
export function hasKnownShape({ shape }: OpenType): boolean {
  return !shape.includes(-1);
}

/** Requires sizes that a tensor can have. An open one is kept above 0, so no kernel need think of empty tensors. */
export function checkSizes<S extends Size>(shape: readonly S[]): readonly S[] {
  checkShape(
    Array.isArray(shape) ? Array.from(shape, (size) => (isFixed(size) || !atLeast(size, 1) ? pin(size) : 1)) : shape,
  );
  return shape;
}

/** The bytes that a storage takes in any run. */
export function bytesIn({ open, byteLength }: Storage): Size {
  return open?.bytes ?? byteLength;
}

/** An operand with storage of its own. */
export function newOperand<S extends Size>(
  { dtype, shape, quantization }: OpenType<S>,
  content: Partial<Pick<Storage, "read" | "write" | "depth" | "sameZeros" | "origin" | "repeats" | "room">> = {},
): Operand<S> {
  const type = exampleType({ dtype, shape, quantization });
  const sizes = checkSizes(shape.map((size) => (size === -1 ? 0 : size)));
  const bytes = dtype === "string" ? 0 : times(countOf(sizes), typeInfo(dtype).bytes);
  // Sizes beside a 0 count too: loops still run over them.
  if (Math.max(exampleOf(bytes), elementCount(sizes.map((size) => exampleOf(size) || 1))) > LARGEST_TENSOR) {
    throw new KernletError("LimitExceeded", `${formatType(type)} is larger than the 2 GiB that a tensor may take`);
  }
  const open = type.shape === shape ? undefined : { shape, bytes };
  return { ...type, shape, storage: { id: ++lastId, type, byteLength: exampleOf(bytes), open, depth: 0, ...content } };
}

/** A constant whose data `read` gives when it is needed. */
export function lazyConstant(
  type: TensorType,
  read: ReadTensor,
  origin: Partial<Pick<Storage, "depth" | "sameZeros">> = {},
): FixedOperand {
  const write = (target: Uint8Array): void => {
    const [count, { bytes }] = [elementCount(type.shape), typeInfo(type.dtype)];
    if (!read.part) target.set(bytesOf(read()));
    for (let start = 0; read.part && start < count; start += PART_ELEMENTS) {
      target.set(bytesOf(read.part(start, Math.min(start + PART_ELEMENTS, count))), start * bytes);
    }
  };
  return newOperand(type, { read, write, ...origin });
}

/** A tensor as a constant operand. */
export function constantOf(tensor: Tensor): FixedOperand {
  return lazyConstant(tensor, () => tensor);
}

export function isConstant(operand: Operand): boolean {
  return operand.storage.read !== undefined;
}

/** Whether an operand's data does not depend on the data of any input. */
export function isKnown(operand: Operand): boolean {
  return isConstant(operand) || operand.storage.follows !== undefined;
}

/** The data of a storage's tensor, under the type of one of its operands. */
export function retype(tensor: Tensor, type: TensorType): Tensor {
  if (!hasKnownShape(type)) return tensor;
  if (tensor.dtype !== type.dtype) return tensorFromBytes(type, bytesOf(tensor));
  return { ...typeOf(type), data: tensor.data } as Tensor;
}

/** The data of a constant. Data that follows from open sizes pins them. */
export function constantValue(operand: Operand): Tensor {
  const { read, follows } = operand.storage;
  if (follows) pin(follows.size);
  if (!read) throw new KernletError("InvalidArgument", `${formatType(exampleType(operand))} is not a constant`);
  return retype(read(), pinned(operand));
}

/** How to read some of a constant's elements, if it is large and can be read so. */
export function partsOf({ dtype, storage }: Operand): ReadTensor["part"] {
  return dtype === storage.type.dtype ? storage.read?.part : undefined;
}

/**
 * Remembers constants that are made from others, so that every shape a model is compiled for gets the same ones,
 * and weights are packed once. They are kept by the newest source, and so go when it goes.
 */
export function remember(
  sources: readonly Operand[],
  recipe: string,
  make: () => readonly FixedOperand[],
): readonly FixedOperand[] {
  if (sources.length === 0) return make();
  const owner = sources.map(({ storage }) => storage).reduce((a, b) => (a.id > b.id ? a : b));
  const key = `${recipe} ${sources.map((source) => `${source.storage.id} ${formatType(pinned(source))}`)}`;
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
): FixedOperand {
  return deriveUnread(sources, recipe, type, (zeroed) => fill(zeroed, ...sources.map(constantValue)));
}

/** Like {@link deriveConstant}, for a `fill` that reads what it needs of the sources by itself. */
export function deriveUnread(
  sources: readonly Operand[],
  recipe: string,
  type: TensorType,
  fill: (zeroed: TypedArray) => void,
): FixedOperand {
  const write = (target: Uint8Array): void => fill(tensorFromBytes(type, target).data as TypedArray);
  const read = (): Tensor => {
    const tensor = zeros(type.dtype, type.shape);
    write(bytesOf(tensor));
    return tensor;
  };
  const depth = 1 + Math.max(0, ...sources.map(({ storage }) => storage.depth));
  return remember(sources, `${recipe} ${formatType(type)}`, () => [newOperand(type, { read, write, depth })])[0];
}

/** The same data under another shape, at no cost. */
export function reshaped<S extends Size>(operand: Operand, shape: readonly S[]): Operand<S> {
  if (!equal(countOf(checkSizes(shape)), countOf(operand.shape))) {
    throw new KernletError("InvalidShape", `cannot reshape ${showShape(operand.shape)} to ${showShape(shape)}`);
  }
  return { ...operand, shape };
}

/** The element of the buffer through which a kernel sees such a tensor. A complex number moves as 64 bits. */
export function elementOf({ dtype }: Pick<TensorType, "dtype">): Element {
  if (dtype === "string") throw new KernletError("InvalidType", "expected numbers, got strings");
  return dtype === "complex64" ? "i64" : storageElement(dtype);
}

/** The element of the values that a kernel loads from such a buffer. */
export function loadedElement(element: Element): Element {
  return element !== "bool" && elementBytes(element) < 4 ? "i32" : element;
}
