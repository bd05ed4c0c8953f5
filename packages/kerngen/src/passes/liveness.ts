import type { Block, Slot } from "../ir/nodes.ts";
import { allStatements } from "../ir/statements.ts";
import { Value } from "../ir/value.ts";

/**
 * Marks, by id, the values and variables that a task's stores and control flow need. The number of tasks is not one.
 * @param size How many ids there are.
 */
export function findLive(body: Block, size: number): Uint8Array {
  const assigned = new Map<Slot, Value[]>();
  const pending: Value[] = [];
  for (const statement of allStatements(body)) {
    if (statement instanceof Value) continue;
    if (statement.op === "store") pending.push(statement.access.index, ...statement.values);
    else if (statement.op === "declare") assigned.set(statement.slot, [statement.value]);
    else if (statement.op === "assign") assigned.get(statement.slot)?.push(statement.value);
    else if (statement.op === "loop") pending.push(statement.from, statement.to);
    else if ("condition" in statement) pending.push(statement.condition);
  }

  const live = new Uint8Array(size);
  for (let value = pending.pop(); value; value = pending.pop()) {
    if (value.id < 0 || live[value.id]) continue;
    live[value.id] = 1;
    let needed = value.args;
    if (value.op === "read") {
      const slot = value.detail as Slot;
      if (!live[slot.id]) needed = assigned.get(slot) ?? [];
      live[slot.id] = 1;
    }
    for (let i = 0; i < needed.length; i++) pending.push(needed[i]);
  }
  return live;
}
