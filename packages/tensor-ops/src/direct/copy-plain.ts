/** A deep copy of arrays and plain objects, which shields compiled code from a caller who changes them later. */
export function copyPlain<T>(data: T): T {
  if (Array.isArray(data)) return data.map(copyPlain) as T;
  if (typeof data !== "object" || data === null || ArrayBuffer.isView(data)) return data;
  return Object.fromEntries(Object.entries(data).map(([key, item]) => [key, copyPlain(item)])) as T;
}
