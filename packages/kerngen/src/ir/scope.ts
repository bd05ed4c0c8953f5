import { invalidKernel } from "./elements.ts";
import type { Block } from "./nodes.ts";

/** The kernel that is being built. Building is synchronous, so values can find it without being handed it. */
export interface Scope {
  readonly root: Block;
  current: Block;
  nextId: number;
}

let active: Scope | undefined;

export function activeScope(): Scope {
  if (!active) throw invalidKernel("values can be computed only inside defineKernel");
  return active;
}

/** Runs `build` with a new, empty scope as the active one. */
export function inNewScope<T>(build: (scope: Scope) => T): T {
  const outer = active;
  const root: Block = { statements: [], depth: 0, open: true };
  active = { root, current: root, nextId: 0 };
  try {
    return build(active);
  } finally {
    root.open = false;
    active = outer;
  }
}

/** Runs `build` inside a new block, and returns that block closed. */
export function inNewBlock(build: (block: Block) => void): Block {
  const scope = activeScope();
  const parent = scope.current;
  const block: Block = { statements: [], depth: parent.depth + 1, open: true };
  scope.current = block;
  try {
    build(block);
  } finally {
    block.open = false;
    scope.current = parent;
  }
  return block;
}

/** Runs `build` in the outermost block, ahead of the loops and branches that are still being built. */
export function inRoot<T>(build: () => T): T {
  const scope = activeScope();
  const { current } = scope;
  scope.current = scope.root;
  try {
    return build();
  } finally {
    scope.current = current;
  }
}

export function checkInScope({ block }: { readonly block: Block | undefined }): void {
  if (block?.open === false) throw invalidKernel("a value or variable is used outside the block that made it");
}
