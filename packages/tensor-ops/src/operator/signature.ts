import { KernletError, type Tensor, type TensorType, typeInfo } from "@kernlet/tensor-types";
import type { Size } from "../sizes/arithmetic.ts";
import type { Operand } from "../trace/operand.ts";

/**
 * How an operator names an input:
 * - `"input"`: a tensor, and `"bias?"`: one that may be left out;
 * - `"a|number"`: a tensor, for which a call may pass a plain number;
 * - `"...parts"`: a list of tensors, as the last input;
 * - `"axes:ints"`: whole numbers that decide shapes, so that they must be known to prepare. Also `"axes:ints?"`;
 * - `"shape:sizes"`: the same, but they may be open sizes;
 * - `"limit:value"`: any tensor whose data must be known to prepare;
 * - `"limit:known"`: a tensor that is a constant or follows from open sizes, as an operand.
 */
export type InputName = string;

type Kind<Name, T, Ints, Known, Open = Ints> = Name extends `...${string}`
  ? readonly T[]
  : Name extends `${string}:ints${"" | "?"}`
    ? Ints
    : Name extends `${string}:sizes${"" | "?"}`
      ? Open
      : Name extends `${string}:value${"" | "?"}`
        ? Known
        : T;

/** The inputs as an operator's `prepare` gets them. */
export type Prepared<Names extends readonly InputName[], S extends Size = number> = {
  readonly [I in keyof Names]:
    | Kind<Names[I], Operand<S>, number[], Tensor, Size[]>
    | (Names[I] extends `${string}?` ? undefined : never);
};

/** The arguments of a call on tensors of type `T`: the inputs, of which optional ones may be dropped, then options. */
export type Arguments<Names, T, Options> = Names extends readonly [infer Name, ...infer Rest]
  ? Name extends `${string}?`
    ? Tail<Options> | [Kind<Name, T, Ints<T>, T> | undefined, ...Arguments<Rest, T, Options>]
    : [
        Name extends `${string}|number` ? T | number | bigint : Kind<Name, T, Ints<T>, T>,
        ...Arguments<Rest, T, Options>,
      ]
  : Tail<Options>;

type Ints<T> = T | number | readonly number[];
type Tail<Options> = Partial<Options> extends Options ? [options?: Options] : [options: Options];

/** What every operator's options may hold. */
export interface OutputOptions {
  /** The result's type and quantization, where the inputs leave them open. The first input's by default. */
  readonly output?: Omit<TensorType, "shape">;
}

/** The name that covers the input at a position: a list's name covers all from its own on. */
export function nameAt(names: readonly InputName[], position: number): InputName | undefined {
  return names[position] ?? (names.at(-1)?.startsWith("...") ? names.at(-1) : undefined);
}

/** Whether an input's data must be known to prepare. */
export function needsValue(name: InputName | undefined): boolean {
  return name?.includes(":") === true;
}

/** Whether an input is a list of whole numbers, for which a call may pass plain ones. */
export function takesIntegers(name: InputName): boolean {
  return /:(ints|sizes)/.test(name);
}

/** An input's name without its marks. */
export function plainName(name: InputName): string {
  return name.replace(/^\.\.\.|[:?|].*$/g, "");
}

/** The numbers in an integer tensor. */
export function integersOf(name: string, { dtype, data }: Tensor): number[] {
  if (dtype === "string" || !typeInfo(dtype).kind.endsWith("int")) {
    throw new KernletError("InvalidType", `${name} must be integers, got ${dtype}`);
  }
  return Array.from(data as ArrayLike<number | bigint>, Number);
}
