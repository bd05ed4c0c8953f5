import type { Access, Block, Kernel, Statement } from "./nodes.ts";
import { analyzeUsage } from "./usage.ts";
import { Value } from "./value.ts";

/** Every statement of a block and of the blocks inside it, in the order of the text. */
export function allStatements(block: Block, found: Statement[] = []): Statement[] {
  for (const item of block.statements) {
    found.push(item);
    if (item instanceof Value || !("body" in item)) continue;
    if (item.op === "while") allStatements(item.head, found);
    allStatements(item.body, found);
    if (item.op === "if" && item.otherwise) allStatements(item.otherwise, found);
  }
  return found;
}

/** A kernel's statements, without the values that nothing needs. */
export function liveStatements(kernel: Kernel): Statement[] {
  const { isUsed } = analyzeUsage(kernel);
  return allStatements(kernel.body).filter((item) => !(item instanceof Value) || isUsed(item));
}

/** What a load or a store touches. */
export function accessOf(item: Statement): Access | undefined {
  if (item.op === "store") return item.access;
  return item.op === "load" ? (item.detail as Access) : undefined;
}
