import { type Index, KernelBuffer } from "./buffer.ts";
import { checkCount, type KernelBuilder } from "./builder.ts";
import { checkElement, type Element, elementBytes, invalidKernel } from "./elements.ts";
import { draftOf } from "./gpu-draft.ts";
import type { Block, Memory, Reduction, SubgroupFact } from "./nodes.ts";
import { activeScope, checkInScope } from "./scope.ts";
import { typeName, Value } from "./value.ts";

/** WebGPU counts each shared memory in steps of this many bytes. */
const SHARED_ALIGNMENT = 16;

/** The outermost blocks of the kernels that are now building the body of their workgroups. */
const inWorkgroups = /* @__PURE__ */ new WeakSet<Block>();

function blockInWorkgroups(what: string): Block {
  const { root, current } = activeScope();
  if (!inWorkgroups.has(root)) throw invalidKernel(`${what} belongs inside workgroups`);
  return current;
}

/**
 * Takes the place of `k.parallel` on a GPU: runs `body` for each of the `size` members of each of `count` groups.
 * The members of a group can work together through {@link sharedMemory} and {@link barrier}.
 */
export function workgroups(
  k: KernelBuilder,
  count: Index,
  size: number,
  body: (group: Value, member: Value) => void,
): void {
  const draft = draftOf(k);
  const scope = activeScope();
  let member: Value | undefined;
  k.parallel(count, (group) => {
    draft.workgroupSize = checkCount("a workgroup's size", size, 1);
    draft.body = scope.current;
    member = new Value("index", "i32", 1, [], undefined, scope.current);
    inWorkgroups.add(scope.root);
    body(group, member);
    inWorkgroups.delete(scope.root);
  });
  Object.assign(scope.root.statements[scope.root.statements.length - 1], { member });
}

/** Declares memory that the members of a workgroup share. Its content is undefined when the group starts. */
export function sharedMemory(k: KernelBuilder, element: Element, length: number): KernelBuffer {
  const draft = draftOf(k);
  const bytes = checkCount("a shared length", length, 0) * elementBytes(checkElement(element));
  const name = `shared${draft.shared.length}`;
  const memory: Memory = { name, element, role: "shared", position: draft.sharedBytes, length };
  draft.shared.push(memory);
  draft.sharedBytes += Math.ceil((bytes || 1) / SHARED_ALIGNMENT) * SHARED_ALIGNMENT;
  return new KernelBuffer(memory, element);
}

/**
 * Waits for every member of the workgroup, and lets each see what the others have stored in shared memory.
 * The loops and branches around it must not depend on the member, nor on what outputs or shared memory hold.
 */
export function barrier(): void {
  blockInWorkgroups("a barrier").statements.push({ op: "barrier" });
}

/** Where a member stands among the subgroups of its workgroup, as i32 scalars. */
export interface Subgroup {
  /** Which subgroup of the workgroup it is in. */
  readonly id: Value;
  /** How many subgroups the workgroup has. */
  readonly count: Value;
  /** Its lane in the subgroup. */
  readonly member: Value;
  /** The lanes of a subgroup. They are not all in use if the workgroup's size is no multiple of this. */
  readonly size: Value;
}

/** The subgroups into which the device divides a workgroup. */
export function subgroup(k: KernelBuilder): Subgroup {
  const { body } = draftOf(k);
  const block = body?.open ? body : activeScope().root;
  const ask = (fact: SubgroupFact): Value => {
    const value = new Value("subgroup", "i32", 1, [], fact, block);
    block.statements.push(value);
    return value;
  };
  return { id: ask("id"), count: ask("count"), member: ask("member"), size: ask("size") };
}

/**
 * The sum, greatest or least of an f32 or i32 value over the members of a subgroup, in any order. A vector is reduced
 * lane by lane. Every member of the subgroup must reach the call, and each gets the result.
 */
export function acrossSubgroup(op: Reduction, value: Value): Value {
  const block = blockInWorkgroups("acrossSubgroup");
  checkInScope(value);
  if (!["add", "max", "min"].includes(op) || (value.element !== "f32" && value.element !== "i32")) {
    throw invalidKernel(`cannot ${op} ${typeName(value)} across a subgroup`);
  }
  const result = new Value("across", value.element, value.lanes, [value], op, block);
  block.statements.push(result);
  return result;
}
