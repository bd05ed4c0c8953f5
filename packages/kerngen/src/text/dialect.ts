import type { Element } from "../ir/elements.ts";
import type { Access, Comparison, Kernel, Memory, Reduction, SubgroupFact } from "../ir/nodes.ts";
import { FunctionGuard, SourceBuilder } from "../source/index.ts";
import { call, type Type } from "./syntax.ts";

/** A small function that kernels call. Its name says everything about it. */
export interface Helper {
  readonly name: string;
  /** What it computes, for a dialect that has an instruction for it. */
  readonly operation?: string;
  readonly result?: Type;
  /** Each parameter's type; a string is printed just before the name. */
  readonly parameters: Readonly<Record<string, Type | string>>;
  readonly body: () => string[];
  /** The same operation on vectors of half the size, for a machine whose instructions are not this wide. */
  readonly onHalves?: (args: readonly string[]) => string;
}

/** An access, with its buffer and index printed. */
export interface Place extends Omit<Access, "index"> {
  readonly buffer: string;
  readonly index: string;
  /** How many elements `index` counts as one. */
  readonly unit: number;
}

/** A store, with its parts printed. */
export interface PrintedStore {
  readonly place: Place;
  readonly type: Type;
  readonly values: readonly string[];
  readonly saturate: boolean;
  /** Names an expression of `type`, so that it can be used again. */
  readonly pin: (expression: string) => string;
}

/** What stands around a kernel's statements. */
export interface Frame {
  /** Declarations at the top level, before the function. */
  readonly globals?: readonly string[];
  readonly declaration: string;
  readonly prologue: readonly string[];
  /** The header of the loop over `task`. Without one, the prologue has declared `task`, and in a workgroup `member`. */
  readonly taskLoop?: string;
}

/** How a GPU's language lets the members of a workgroup work together. */
export interface Cooperation {
  readonly barrier: string;
  subgroup(fact: SubgroupFact): string;
  across(op: Reduction, type: Type, value: string): string;
}

export type FloatFunction = "abs" | "sqrt" | "floor" | "ceil" | "trunc" | "round" | "mulAdd";

export const COMPARISONS: Readonly<Record<Comparison, string>> = { eq: "==", ne: "!=", lt: "<", le: "<=" };

/**
 * How one language spells types, primitive expressions and memory accesses. An instance serves one source file, and
 * gathers the definitions that the file's kernels need.
 */
export abstract class Dialect {
  readonly definitions: SourceBuilder = new SourceBuilder({ indentWidth: 2 });
  private readonly guard = new FunctionGuard<string>(this.definitions);

  /** Whether the language's own signed arithmetic wraps. */
  abstract readonly wrapsSigned: boolean;
  /** Whether a vector of bools is a type of its own, and not a mask of integers. */
  abstract readonly hasBoolVectors: boolean;

  /** @throws `Unsupported` if the language lacks the type. */
  abstract type(type: Type): string;
  abstract literal(element: Element, literal: number | bigint): string;
  abstract declare(type: Type, name: string, value: string, mutable?: boolean): string;
  abstract splat(type: Type, scalar: string): string;
  abstract vector(type: Type, scalars: readonly string[]): string;
  abstract lane(type: Type, vector: string, index: number): string;
  abstract compare(op: Comparison, type: Type, left: string, right: string): string;
  abstract select(type: Type, condition: string, ifTrue: string, ifFalse: string): string;
  abstract bitcast(from: Type, to: Type, value: string): string;
  /** The language's own conversion. From a float to an integer, the value is in range. */
  abstract cast(from: Type, to: Type, value: string): string;
  abstract floatFunction(op: FloatFunction, type: Type, args: readonly string[]): string;
  abstract load(type: Type, place: Place): string;
  abstract store(store: PrintedStore): string[];
  abstract frame(name: string, kernel: Kernel, buffers: ReadonlyMap<Memory, string>): Frame;
  /** A statement that counts as a use of a variable. */
  abstract discard(name: string): string;
  protected abstract helperDeclaration(helper: Helper): string;

  /** Without it, `frame` refuses workgroups. */
  cooperation?(): Cooperation;
  /** The power of two by which to divide an access's index, because the dialect reads that many elements as one. */
  unitOf?(access: Access): number;
  /** The statement that starts to bring a place into the cache. */
  prefetch?(place: Place): string;
  /** The language's own shuffle, if it has one. */
  shuffle?(args: readonly string[], picks: readonly number[]): string;
  /** Hides a constant from a compiler that refuses to fold what overflows. */
  atRunTime?(type: Type, constant: string): string;
  /** An i32 as the type in which addresses are computed, if that is wider. */
  widenIndex?(index: string): string;

  constant(type: Type, literal: number | bigint): string {
    const text = this.literal(type.element, literal);
    return type.lanes === 1 ? text : this.splat(type, text);
  }

  /** A call of a helper, which is defined at its first call. */
  invoke(helper: Helper, args: readonly string[]): string {
    const name = this.guard.once(helper.name, (source) => {
      // These may define other helpers, which have to come first.
      const [declaration, body] = [this.helperDeclaration(helper), this.helperBody(helper)];
      source.function(declaration, () => source.line(body.join("\n"))).blankLine();
    });
    return call(name, args);
  }

  protected helperBody(helper: Helper): string[] {
    return helper.body();
  }
}
