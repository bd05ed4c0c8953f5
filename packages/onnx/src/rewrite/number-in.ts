import type { Draft } from "@kernlet/graph";

/** The number in a constant that changes no shape, as long as what it meets has an axis. */
export function numberIn(draft: Draft, value = -1): number | undefined {
  const { shape, read } = draft.values[value] ?? {};
  return read && shape.length <= 1 && shape.every((size) => size === 1) ? Number(read().data[0]) : undefined;
}
