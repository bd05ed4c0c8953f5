import type { Element } from "./elements.ts";
import type { Value } from "./value.ts";

/** Operations whose result has the type of their operands. */
export type Arithmetic =
  | "add"
  | "sub"
  | "mul"
  | "div"
  | "rem"
  | "min"
  | "max"
  | "and"
  | "or"
  | "xor"
  | "shl"
  | "shr"
  | "neg"
  | "abs"
  | "sqrt"
  | "floor"
  | "ceil"
  | "trunc"
  | "round"
  | "mulAdd";

export type Comparison = "eq" | "ne" | "lt" | "le";

export type Op =
  | Arithmetic
  | Comparison
  | "constant"
  | "index"
  | "load"
  | "prefetch"
  | "read"
  | "select"
  | "convert"
  | "bitcast"
  | "splat"
  | "lane"
  | "vector"
  | "shuffle"
  | "dot"
  | "subgroup"
  | "across";

/** The detail of a "subgroup" value. */
export type SubgroupFact = "id" | "count" | "member" | "size";

/** The detail of an "across" value, which stays in its block like a load. */
export type Reduction = "add" | "max" | "min";

/** Memory that a kernel reads or writes. */
export interface Memory {
  readonly name: string;
  readonly element: Element;
  readonly role: "input" | "output" | "scratch" | "shared";
  /** An input's or output's position among the parameters; for scratch and shared memory, its offset in bytes. */
  readonly position: number;
  /** How many elements scratch, shared or uniform memory holds. */
  readonly length?: number;
  /** Whether an input lies in a GPU's uniform or constant memory. */
  readonly isUniform?: true;
}

/** `count` neighbouring elements from `index` on, with the memory seen as an array of `element` (never bool). */
export interface Access {
  readonly memory: Memory;
  readonly element: Element;
  readonly index: Value;
  readonly count: number;
  /** A promise that the index is a multiple of this power of two, where the index itself does not show it. */
  readonly alignment?: number;
}

/** The identity and type of a mutable variable. */
export interface Slot {
  readonly id: number;
  readonly element: Element;
  readonly lanes: number;
  readonly block: Block;
}

/** Writes the lanes of `values` one after another. There are several values only where the store narrows them. */
export interface Store {
  readonly op: "store";
  readonly access: Access;
  readonly values: readonly Value[];
  readonly saturate: boolean;
}

export interface Assign {
  readonly op: "declare" | "assign";
  readonly slot: Slot;
  readonly value: Value;
}

/** Counts `index` from `from` up to, not including, `to`. The target picks the range of a parallel loop. */
export interface Loop {
  readonly op: "loop" | "parallel";
  readonly index: Value;
  readonly from: Value;
  readonly to: Value;
  readonly step: number;
  /** In a parallel loop over workgroups, the position within the group. It is an "index" value too. */
  readonly member?: Value;
  readonly body: Block;
}

/** Runs `head`, stops unless `condition` holds, runs `body`, and starts over. */
export interface While {
  readonly op: "while";
  readonly head: Block;
  readonly condition: Value;
  readonly body: Block;
}

export interface Branch {
  readonly op: "if";
  readonly condition: Value;
  readonly body: Block;
  readonly otherwise?: Block;
}

/** Waits for the whole workgroup, and lets each member see what the others have stored in shared memory. */
export interface Barrier {
  readonly op: "barrier";
}

/** A value in a block stands for the computing of it. */
export type Statement = Value | Store | Assign | Loop | While | Branch | Barrier;

export interface Block {
  readonly statements: Statement[];
  readonly depth: number;
  /** Whether the block is still being built, so that its values are in scope. */
  open: boolean;
}

/** A finished kernel, ready for any target. */
export interface Kernel {
  readonly name: string;
  /** The inputs and outputs, in the order of their declaration. */
  readonly parameters: readonly Memory[];
  /** The size of the parallel range, or 1 without one. Where the kernel computes that size, this is the most: 2^31 - 1. */
  readonly tasks: number;
  /** The scratch memory that each thread needs. */
  readonly scratchBytes: number;
  /** The members of each workgroup, if the kernel's tasks are workgroups. */
  readonly workgroupSize?: number;
  /** The memories that the members of a workgroup share. */
  readonly shared: readonly Memory[];
  /** Their size in all, with each one rounded up to 16 bytes as WebGPU counts it. */
  readonly sharedBytes: number;
  /** @internal */
  readonly scratch: readonly Memory[];
  /** @internal */
  readonly body: Block;
  /** @internal How many ids its values and variables use. */
  readonly size: number;
}
