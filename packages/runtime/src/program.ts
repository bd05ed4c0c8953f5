import type { Tensor, TensorType } from "@kernlet/tensor-types";

/**
 * A compiled function from tensors to tensors. It works on numbered registers that hold plain tensors, and its
 * arguments arrive in the first of them. The model's state comes after the arguments, and after the results.
 */
export interface Program {
  readonly instructions: readonly Instruction[];
  readonly results: readonly Source[];
  /** Where shapes depend on data, the rest of the function, which takes `results` as its arguments. */
  readonly next?: Deferred;
}

/** A function that is compiled when its arguments are known, once for each key. */
export interface Deferred {
  /** Why it cannot be compiled sooner. */
  readonly reason: string;
  keyOf(args: readonly Tensor[]): string;
  compile(args: readonly Tensor[]): Program;
  /** A variant that is compiled already, to be linked with the model. */
  readonly likely?: { readonly key: string; readonly program: Program };
}

export type Callee = Program | Deferred;

/** A constant, or a register's tensor. `type` gives the latter another shape or type of the same size. */
export type Source = { readonly constant: Tensor } | { readonly register: number; readonly type?: TensorType };

/** Data that kernels read. Programs that share the object share one copy in memory. */
export interface Constant {
  readonly byteLength: number;
  write(zeroed: Uint8Array): void;
}

/** An offset in bytes into one of a run's constants, or into the arena. */
export interface Place {
  readonly constant?: number;
  readonly offset: number;
}

/** One call of a kernel. */
export interface KernelCall {
  /** The module's export. */
  readonly kernel: string;
  readonly tasks: number;
  readonly parameters: readonly Place[];
  /** The operators that it carries out. */
  readonly label: string;
  readonly multiplyAdds: number;
  /** The bytes of its inputs and outputs. */
  readonly bytes: number;
  /** The error to raise if the int32 at `offset` in the arena is not 0. `{}` stands for the int32 after it. */
  readonly failure?: { readonly offset: number; readonly code: string; readonly message: string };
}

/** Copies registers into the arena, calls kernels in order, and copies results out into registers. */
export interface KernelRun {
  readonly kind: "kernels";
  /** A WebAssembly module. */
  readonly code: Uint8Array<ArrayBuffer> | WebAssembly.Module;
  readonly arenaBytes: number;
  /** What each thread needs. */
  readonly scratchBytes: number;
  readonly constants: readonly Constant[];
  readonly calls: readonly KernelCall[];
  readonly inputs: readonly { readonly register: number; readonly offset: number }[];
  readonly outputs: readonly { readonly register: number; readonly offset: number; readonly type: TensorType }[];
}

/** What an instruction other than a run of kernels does with its inputs. */
export type Action =
  | {
      readonly kind: "host";
      readonly host: { readonly name: string; run(inputs: readonly Tensor[], options: unknown): Tensor[] };
      readonly options: unknown;
    }
  /** The first input picks the branch, and the rest are its arguments. */
  | { readonly kind: "if"; readonly ifTrue: Callee; readonly ifFalse: Callee }
  /** Both take the values that the loop carries. */
  | { readonly kind: "while"; readonly condition: Callee; readonly body: Callee };

export type Instruction =
  | KernelRun
  | (Action & { readonly label: string; readonly inputs: readonly Source[]; readonly outputs: readonly number[] });

/** An input or output as users see it. -1 in its shape marks a dynamic dimension. */
export interface TensorInfo extends TensorType {
  readonly name: string;
  /** Other names for it, from the model's signatures. */
  readonly aliases?: readonly string[];
  /** Set on an input whose rank the file leaves open. Its `shape` is a scalar's, and it takes any other too. */
  readonly anyRank?: boolean;
}

/** An input or output, and its position among a function's arguments or results. */
export interface Port extends TensorInfo {
  readonly position: number;
}

/** A way into a model. */
export interface Entry {
  /** An index into the model's functions. */
  readonly callee: number;
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
}

/** A whole compiled model. */
export interface CompiledModel {
  readonly functions: readonly Callee[];
  readonly main: Entry;
  readonly signatures: readonly (Entry & { readonly name: string })[];
  /** The tensors that last from run to run, as they are before `setup`. */
  readonly state: readonly { readonly name: string; readonly initial: Tensor }[];
  /** Functions of the state alone, which run once, in order. */
  readonly setup: readonly Callee[];
}
