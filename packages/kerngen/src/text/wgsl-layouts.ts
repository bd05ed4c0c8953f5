import { Alignments } from "../ir/alignments.ts";
import { type Element, elementBytes } from "../ir/elements.ts";
import type { Access, Memory, Statement } from "../ir/nodes.ts";
import { accessOf } from "../ir/statements.ts";

/** What a memory is an array of in WGSL. Narrow elements lie in 32-bit words. */
export interface Layout {
  readonly element: Element;
  readonly lanes: 1 | 4;
  /** Whether tasks write parts of the same word. */
  readonly isAtomic: boolean;
}

/** Picks each memory's layout from the way in which a kernel accesses it. */
export class Layouts {
  private readonly alignments: Alignments;
  private readonly hasVectorArrays: boolean;
  private readonly layouts = new Map<Memory, Layout>();
  private readonly accesses = new Map<Memory, { readonly all: Access[]; readonly stores: Access[] }>();

  constructor(statements: readonly Statement[], hasVectorArrays: boolean) {
    this.alignments = new Alignments(statements);
    this.hasVectorArrays = hasVectorArrays;
    for (const item of statements) {
      const access = accessOf(item);
      if (!access) continue;
      const lists = this.accesses.get(access.memory) ?? { all: [], stores: [] };
      this.accesses.set(access.memory, lists);
      lists.all.push(access);
      if (item.op === "store") lists.stores.push(access);
    }
  }

  of(memory: Memory): Layout {
    const layout = this.layouts.get(memory) ?? this.choose(memory);
    this.layouts.set(memory, layout);
    return layout;
  }

  /** How many elements an access moves at a time: a vector's, a word's, or 1. */
  unitOf(access: Access): number {
    const { element, lanes } = this.of(access.memory);
    const perCell = elementBytes(element) / elementBytes(access.element);
    const unit = perCell === 1 ? lanes : perCell;
    return this.isMadeOf(access, unit) ? unit : 1;
  }

  private isMadeOf(access: Access, unit: number): boolean {
    return access.count % unit === 0 && this.alignments.ofIndex(access) >= unit;
  }

  private choose(memory: Memory): Layout {
    const { all = [], stores = [] } = this.accesses.get(memory) ?? {};
    const word = elementBytes(memory.element) < 4 ? "u32" : memory.element;
    // The elements of a uniform array lie 16 bytes apart.
    if (memory.isUniform) return { element: word, lanes: 4, isAtomic: false };
    const element = all.length > 0 && all.every((access) => access.element === "f16") ? "f16" : word;
    const perCell = (access: Access): number => elementBytes(element) / elementBytes(access.element);
    const isVector = (access: Access): boolean => perCell(access) === 1 && this.isMadeOf(access, 4);
    // A store to one lane may write the whole vector, and so undo what another task has stored.
    const hasVectors = this.hasVectorArrays && all.some(isVector) && (memory.role === "input" || all.every(isVector));
    const isAtomic = memory.role !== "scratch" && stores.some((access) => !this.isMadeOf(access, perCell(access)));
    return { element, lanes: hasVectors ? 4 : 1, isAtomic };
  }
}
