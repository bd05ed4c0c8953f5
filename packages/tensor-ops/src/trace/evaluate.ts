// Arithmetic on shapes is done in JavaScript, by interpreting the kernels that would do it. So no operator is written
// twice, no module is compiled for a handful of integers, and those may be open sizes.

import { type Domain, type Element, interpretKernel, type Target } from "@kernlet/kerngen";
import { elementCount, tensor, typeInfo } from "@kernlet/tensor-types";
import {
  atLeast,
  equal,
  exampleOf,
  greater,
  isFixed,
  lesser,
  minus,
  type OpenSize,
  plus,
  quotient,
  type Size,
  times,
} from "../sizes/arithmetic.ts";
import { allFixed, pinAll, type Sizes } from "../sizes/shapes.ts";
import { carryCopy, isPlainCopy } from "./carry-copy.ts";
import { bindingsOf, emit } from "./emit.ts";
import { constantOf, elementOf, isConstant, type Operand, type Storage } from "./operand.ts";
import { type KernelStep, type MapStep, readsOf, type Step, writesOf } from "./steps.ts";

/** No shape has more sizes, nor a list of paddings more amounts. */
const MOST_ELEMENTS = 64;
const SCALAR: Target = { lanes: 1, registers: 16, fusedMultiplyAdd: false };

/** Rounds toward 0, as kernels do. */
function divide(a: Size, b: Size): Size | undefined {
  if (isFixed(a) && isFixed(b)) return b && Math.trunc(a / b) + 0;
  return atLeast(a, 0) && atLeast(b, 1) ? quotient(a, b) : undefined;
}

function remainderOf(a: Size, b: Size): Size | undefined {
  const whole = divide(a, b);
  return whole === undefined ? whole : minus(a, times(whole, b));
}

const ON_INTEGERS: Readonly<Record<string, (a: Size, b: Size) => Size | undefined>> = {
  add: plus,
  sub: minus,
  mul: times,
  div: divide,
  rem: remainderOf,
  min: lesser,
  max: greater,
  convert: (a) => a,
};

const COMPARISONS: Readonly<Record<string, (a: Size, b: Size) => boolean>> = {
  eq: equal,
  ne: (a, b) => !equal(a, b),
  lt: (a, b) => !atLeast(a, b),
  le: (a, b) => atLeast(b, a),
  xor: (a, b) => a !== b,
};

/** Comparing open sizes may narrow what a program is right for, so that is put off until the answer matters. */
type Lazy = Size | (() => Size);

function force(value: Lazy): Size {
  return typeof value === "function" ? value() : value;
}

/** A result, unless it is no integer or would wrap. An open int32 is kept from wrapping in any other run too. */
function held(size: Size | undefined, element: Element): Size | undefined {
  const most = element === "i64" ? Number.MAX_SAFE_INTEGER : element === "i32" || element === "bool" ? 2 ** 31 - 1 : -1;
  if (size === undefined || !(Math.abs(exampleOf(size)) <= most)) return undefined;
  return element !== "i32" || (atLeast(most, size) && atLeast(size, -most)) ? size : undefined;
}

const SIZES: Domain<Lazy> = {
  constant: (literal, element) => held(Number(literal), element),
  apply(op, element, [a, b, c]) {
    if (op === "select") return force(a) ? b : c;
    if (element !== "bool") return held(ON_INTEGERS[op]?.(force(a), force(b)), element);
    if (op === "and") return () => force(a) && force(b);
    if (op === "or") return () => force(a) || force(b);
    return COMPARISONS[op] && (() => Number(COMPARISONS[op](force(a), force(b))));
  },
  toNumber: (value) => [force(value)].find(isFixed),
};

function isSmall({ type, open }: Storage): boolean {
  return !open && /^(int32|int64|bool)$/.test(type.dtype) && elementCount(type.shape) <= MOST_ELEMENTS;
}

/** The elements of a small tensor of integers that is a constant or holds open sizes. */
export function elementsOf(storage: Storage): (Size | undefined)[] {
  const data = storage.read?.().data as ArrayLike<number | bigint> | undefined;
  return data ? Array.from(data, (x) => held(Number(x), "i64")) : [...(storage.follows?.elements ?? [])];
}

function carryOut(step: MapStep | KernelStep, memoryOf: (storage: Storage) => (Size | undefined)[]): boolean {
  if (isPlainCopy(step)) {
    carryCopy(step, memoryOf);
    return true;
  }
  const bindings = bindingsOf(step);
  const { kernel, sizes } = emit(step, SCALAR);
  if (sizes.length > 0) return false;
  const starts = bindings.map(({ storage, byteOffset }) => byteOffset / typeInfo(storage.type.dtype).bytes);
  // A view that runs backwards reaches before its start, so every element keeps its place relative to that.
  const parameters = bindings.map(({ storage }, i) => {
    const shifted: (Size | undefined)[] = [];
    for (const [at, element] of memoryOf(storage).entries()) shifted[at - starts[i]] = element;
    return shifted;
  });
  const isPlain = bindings.every(({ storage }, i) => kernel.parameters[i].element === elementOf(storage.type));
  if (!isPlain || !interpretKernel(kernel, parameters, SIZES)) return false;
  for (const [i, { storage }] of bindings.entries()) {
    if (kernel.parameters[i].role !== "output") continue;
    for (let at = 0; at < elementCount(storage.type.shape); at++) memoryOf(storage)[at] = parameters[i][at - starts[i]];
  }
  // A failed check is left for the kernel to report.
  return step.kind === "map" || !step.failure || parameters[step.inputs.length][0] === 0;
}

/** Gives an operand's storage its elements, or gives a constant in its place if they are all numbers. */
export function withElements(operand: Operand, elements: Sizes): Operand {
  if (allFixed(elements))
    return constantOf(tensor(operand.dtype as "int32", pinAll(operand.shape), elements, operand.quantization));
  operand.storage.follows = { size: elements.find((size) => !isFixed(size)) as OpenSize, elements };
  return operand;
}

/** Works out the outputs of some steps, if those only handle a few integers that are known. */
export function evaluate(steps: readonly Step[], outputs: readonly Operand[]): Operand[] | undefined {
  const storages = [
    ...steps.flatMap((step) => [...readsOf(step), ...writesOf(step)]),
    ...outputs.map(({ storage }) => storage),
  ];
  if (steps.length > MOST_ELEMENTS || !storages.every(isSmall)) return undefined;
  const memories = new Map(storages.map((storage) => [storage, elementsOf(storage)]));
  const memoryOf = (storage: Storage): (Size | undefined)[] => memories.get(storage) ?? [];
  if (!steps.every((step) => step.kind !== "host" && carryOut(step, memoryOf))) return undefined;
  const isComplete = ({ dtype, storage }: Operand): boolean =>
    dtype === storage.type.dtype &&
    memoryOf(storage).filter((size) => size !== undefined).length === elementCount(storage.type.shape);
  if (!outputs.every(isComplete)) return undefined;
  return outputs.map((output) =>
    isConstant(output) ? output : withElements(output, memoryOf(output.storage) as Sizes),
  );
}
