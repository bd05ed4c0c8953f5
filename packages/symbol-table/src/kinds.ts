import { checkShape, checkTensor, KernletError, quote, type Shape, type Tensor } from "@kernlet/tensor-types";

/** What a cell of each kind holds. */
export interface KindValues {
  int16: number;
  int32: number;
  int64: bigint;
  float32: number;
  float64: number;
  bool: boolean;
  string: string;
  shape: Shape;
  tensor: Tensor;
  tensorMap: Map<string, Tensor>;
  // A method's type, so that every function fits and it can still be called.
  function(...args: unknown[]): unknown;
  "int16[]": readonly number[];
  "int32[]": readonly number[];
  "int64[]": readonly bigint[];
  "float32[]": readonly number[];
  "float64[]": readonly number[];
}

/** The name of a kind of value. */
export type Kind = keyof KindValues;

interface ListArrays {
  "int16[]": Int16Array;
  "int32[]": Int32Array;
  "int64[]": BigInt64Array;
  "float32[]": Float32Array;
  "float64[]": Float64Array;
}

/** What a cell of kind `K` can be set to: a list may also come as a typed array. */
export type KindInput<K extends Kind> = KindValues[K] | ListArrays[K & keyof ListArrays];

/** Gives the value to store. A value of another kind gives `undefined`, or throws if there is more to say. */
type Admit = (value: unknown) => unknown;

const int16: Admit = (value) => (typeof value === "number" && (value << 16) >> 16 === value ? value | 0 : undefined);
const int32: Admit = (value) => (typeof value === "number" && (value | 0) === value ? value | 0 : undefined);
const int64: Admit = (value) => (typeof value === "bigint" && BigInt.asIntN(64, value) === value ? value : undefined);
const float32: Admit = (value) => (typeof value === "number" ? Math.fround(value) : undefined);
const float64: Admit = (value) => (typeof value === "number" ? value : undefined);

function list(value: unknown, admit: Admit): unknown {
  if (!Array.isArray(value) && !(ArrayBuffer.isView(value) && "length" in value)) return undefined;
  const items = Array.from(value as ArrayLike<unknown>, admit);
  const bad = items.indexOf(undefined);
  if (bad >= 0) throw new KernletError("TypeMismatch", `item ${bad} is ${describe((value as unknown[])[bad])}`);
  return Object.freeze(items);
}

/** The very object, unless its data needs a view of another class. */
function tensor(value: unknown): unknown {
  const checked = checkTensor(value);
  return checked.data === (value as Tensor).data ? value : checked;
}

const KINDS: Record<Kind, Admit> = {
  int16,
  int32,
  int64,
  float32,
  float64,
  bool: (value) => (typeof value === "boolean" ? value : undefined),
  string: (value) => (typeof value === "string" ? value : undefined),
  shape: (value) => Object.freeze([...checkShape(value)]),
  tensor,
  tensorMap: (value) =>
    value instanceof Map && [...value].every(([name, item]) => typeof name === "string" && tensor(item) === item)
      ? value
      : undefined,
  function: (value) => (typeof value === "function" ? value : undefined),
  "int16[]": (value) => list(value, int16),
  "int32[]": (value) => list(value, int32),
  "int64[]": (value) => list(value, int64),
  "float32[]": (value) => list(value, float32),
  "float64[]": (value) => list(value, float64),
};

function describe(value: unknown): string {
  return typeof value === "number" || typeof value === "bigint" ? `the ${typeof value} ${value}` : typeof value;
}

/** Checks that `value` is of this kind, and returns it as a cell stores it. */
export function admitValue(kind: Kind, value: unknown): unknown {
  if (!Object.hasOwn(KINDS, kind)) throw new KernletError("InvalidType", `unknown kind ${quote(String(kind))}`);
  let admitted: unknown;
  try {
    admitted = KINDS[kind](value);
  } catch (cause) {
    throw new KernletError("TypeMismatch", `not a valid ${kind}: ${(cause as Error).message}`, { cause });
  }
  if (admitted === undefined) throw new KernletError("TypeMismatch", `expected ${kind}, got ${describe(value)}`);
  return admitted;
}
