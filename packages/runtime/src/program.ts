import type { Tensor, TensorType } from "@kernlet/tensor-types";
import type { OpenType, Size, Sizing } from "./sizes.ts";

/** A buffer in a device's memory. Only that device knows what is in it. */
export interface DeviceBuffer {
  readonly size: number;
}

/** A tensor whose data a device holds. */
export interface Held extends TensorType {
  readonly buffer: DeviceBuffer;
}

/** What a register holds. `null` is the state of a variable that has not been given a value. */
export type Content = Tensor | Held | null;

/**
 * A compiled function from tensors to tensors. It works on numbered registers, and its arguments arrive in the first
 * of them. The model's state comes after the arguments, and after the results.
 */
export interface Program {
  /** Present if it takes arguments of several shapes. */
  readonly sizing?: Sizing;
  readonly instructions: readonly Instruction[];
  readonly results: readonly Source[];
  /** Where shapes depend on data, the rest of the function, which takes `results` as its arguments. */
  readonly next?: Deferred;
}

/** A function that is compiled when its arguments are known. A variant serves all that have its key and pass its guards. */
export interface Deferred {
  /** Why it cannot be compiled sooner. */
  readonly reason: string;
  /** The arguments whose data, and not only their type, a variant is made for. */
  readonly byValue?: readonly number[];
  keyOf(args: readonly Content[]): string;
  compile(args: readonly Content[]): Program;
  /** A variant that is compiled already, to be linked with the model. */
  readonly likely?: { readonly key: string; readonly program: Program };
}

export type Callee = Program | Deferred;

/** A constant, or a register's tensor. `type` gives the latter another shape or type of the same size. */
export type Source = { readonly constant: Tensor | null } | { readonly register: number; readonly type?: OpenType };

/** Data that kernels read. Programs that share the object share one copy in memory. */
export interface Constant {
  readonly byteLength: number;
  write(zeroed: Uint8Array): void;
}

/** An offset in bytes into one of a run's constants, or into the arena. */
export interface Place {
  readonly constant?: number;
  /** The buffer of the arena that it lies in. A buffer that moves takes its places along. */
  readonly buffer?: number;
  readonly offset: number;
}

/** One call of a kernel. */
export interface KernelCall {
  /** The module's export. */
  readonly kernel: string;
  readonly tasks: Size;
  readonly parameters: readonly Place[];
  /** What the kernel gets as an array of int32, in one more parameter. */
  readonly sizes?: readonly Size[];
  /** The operators that it carries out. */
  readonly label: string;
  /** The one of them that takes its time, if there are several. */
  readonly operator?: string;
  readonly multiplyAdds: Size;
  /** The bytes of its inputs and outputs. */
  readonly bytes: Size;
  /** The error to raise if the int32 at this place is not 0. Each `{}` stands for one of the int32s after it. */
  readonly failure?: Place & { readonly code: string; readonly message: string };
}

/** Calls in order, by their indices, with the branches and loops among them. `flag` is the place of a bool. */
export type Flow = readonly (
  | number
  | { readonly kind: "if"; readonly flag: Place; readonly ifTrue: Flow; readonly ifFalse: Flow }
  | { readonly kind: "while"; readonly label: string; readonly head: Flow; readonly flag: Place; readonly body: Flow }
)[];

/** A buffer whose size is open. It starts where the last of the earlier buffers that it is `above` ends. */
export interface OpenBuffer {
  readonly bytes: Size;
  readonly above: readonly number[];
  /** For a device that lays buffers out by itself, in place of `above`: when it is first and last used. */
  readonly use?: { readonly first: number; readonly last: number };
}

/**
 * A cache of `[batches, heads, length, size]` that a run appends rows to. The device finds it a buffer in which the rows
 * of `past` are in place and each head has room for the rest: that of `past` itself, if it can.
 */
export interface Growth {
  readonly past: Source;
  readonly type: OpenType;
  /** The registers for the kernels: the whole buffer, and int32 with 0, each head's room, and the rows that `past` shares. */
  readonly whole: number;
  readonly room: number;
  /** The register for the cache as a tensor. */
  readonly result: number;
}

/** Kernels in a form that only one device knows, in place of a WebAssembly module. */
export interface DeviceCode {
  readonly device: string;
}

/** Calls kernels on the tensors of some registers, and puts their results into others. */
export interface KernelRun {
  readonly kind: "kernels";
  readonly code: Uint8Array<ArrayBuffer> | WebAssembly.Module | DeviceCode;
  /** 0 if there is a `layout`. */
  readonly arenaBytes: number;
  /** Where sizes are open, the arena's buffers. A place's offset then counts from the start of its buffer. */
  readonly layout?: readonly OpenBuffer[];
  /** What each thread needs. */
  readonly scratchBytes: number;
  readonly constants: readonly Constant[];
  readonly calls: readonly KernelCall[];
  /** By default, each call is made once. */
  readonly flow?: Flow;
  /** These come first. A kernel that would overwrite a shared row fails with `CacheShared`, and the run is made again. */
  readonly growths?: readonly Growth[];
  readonly inputs: readonly (Place & { readonly register: number })[];
  readonly outputs: readonly (Place & { readonly register: number; readonly type: OpenType })[];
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
  /** The tensors that last from run to run, as they are before `setup`. Only host functions read those of a table. */
  readonly state: readonly { readonly name: string; readonly initial: Tensor | null; readonly isTable?: boolean }[];
  /** Functions of the state alone, which run once, in order. */
  readonly setup: readonly Callee[];
}
