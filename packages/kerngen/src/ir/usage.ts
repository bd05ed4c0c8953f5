import type { Access, Block, Kernel, Slot } from "./nodes.ts";
import { Value } from "./value.ts";

/** Keeps expressions readable, and the recursion of whoever prints them shallow. */
const DEEPEST_EXPRESSION = 12;

/** How a target should emit each value of a kernel. */
export interface Usage {
  /** Whether anything needs the value. */
  isUsed(value: Value): boolean;
  /** Whether to compute the value inside its only user, instead of naming it where it stands. */
  isInlined(value: Value): boolean;
}

/**
 * Finds dead and single-use values, walking backwards so that every user is seen before what it uses.
 * @param addressParts The values that the target reads to form an address. One that is listed twice gets a name.
 * @param prefetches Whether the target carries those out.
 */
export function analyzeUsage(
  kernel: Kernel,
  addressParts: (access: Access) => readonly Value[] = (access) => [access.index],
  prefetches = false,
): Usage {
  const uses = new Uint32Array(kernel.size);
  const inlined = new Uint8Array(kernel.size);
  const userPosition = new Int32Array(kernel.size);
  const userDepth = new Uint8Array(kernel.size);

  function use(values: readonly Value[], block: Block, position: number, depth = 0): void {
    for (let i = 0; i < values.length; i++) {
      const { id, block: home } = values[i];
      if (id < 0) continue;
      uses[id] += home === block ? 1 : 2;
      userPosition[id] = position;
      userDepth[id] = depth;
    }
  }

  function visit(block: Block): void {
    // A load or a read may move down to its user only past statements that cannot change what it sees.
    let nextBlock = Infinity;
    let nextStore = Infinity;
    const nextAssign = new Map<Slot, number>();
    for (let at = block.statements.length - 1; at >= 0; at--) {
      const item = block.statements[at];
      if (item instanceof Value) {
        const { id, op } = item;
        if (prefetches && op === "prefetch") use(addressParts(item.detail as Access), block, at);
        if (uses[id] === 0) continue;
        let latest = Infinity;
        if (op === "load") latest = Math.min(nextBlock, nextStore);
        if (op === "read") latest = Math.min(nextBlock, nextAssign.get(item.detail as Slot) ?? Infinity);
        const operands = op === "load" ? addressParts(item.detail as Access) : item.args;
        if (uses[id] === 1 && userPosition[id] <= latest && userDepth[id] < DEEPEST_EXPRESSION) {
          inlined[id] = 1;
          use(operands, block, userPosition[id], userDepth[id] + 1);
        } else use(operands, block, at);
      } else if (item.op === "store") {
        use(item.values, block, at);
        use(addressParts(item.access), block, at);
        nextStore = at;
      } else if (item.op === "barrier") nextStore = at;
      else if ("slot" in item) {
        use([item.value], block, at);
        nextAssign.set(item.slot, at);
      } else {
        visit(item.body);
        if (item.op === "while") {
          use([item.condition], item.head, item.head.statements.length);
          visit(item.head);
        } else if (item.op === "if") {
          if (item.otherwise) visit(item.otherwise);
          use([item.condition], block, at);
        } else use([item.from, item.to, item.to], block, at);
        nextBlock = at;
      }
    }
  }

  visit(kernel.body);
  return { isUsed: ({ id }) => uses[id] > 0, isInlined: ({ id }) => inlined[id] === 1 };
}
