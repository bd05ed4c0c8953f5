import { KernletError } from "@kernlet/tensor-types";

/** Also what stops a pattern that contains itself. */
const DEEPEST_PATTERN = 64;

/** Text that two patterns share exactly when they are equal by value. */
export function patternKey(pattern: unknown, depth: number = 0): string {
  if (depth > DEEPEST_PATTERN) {
    throw new KernletError("InvalidArgument", `a pattern may nest ${DEEPEST_PATTERN} deep and not contain itself`);
  }
  const keyOf = (item: unknown): string => patternKey(item, depth + 1);
  if (typeof pattern === "string") return JSON.stringify(pattern);
  if (typeof pattern === "bigint") return `${pattern}n`;
  if (typeof pattern === "number") return Object.is(pattern, -0) ? "-0" : String(pattern);
  if (typeof pattern === "boolean" || pattern === null || pattern === undefined) return String(pattern);
  const tag = Object.prototype.toString.call(pattern);
  if (Array.isArray(pattern) || (ArrayBuffer.isView(pattern) && "length" in pattern)) {
    return `${tag}(${Array.from(pattern as ArrayLike<unknown>, keyOf)})`;
  }
  // An instance of a class may keep its state out of sight, and then unequal patterns would share a function.
  const prototype = Object.getPrototypeOf(pattern);
  if (tag !== "[object Object]" || (prototype && Object.getPrototypeOf(prototype))) {
    throw new KernletError(
      "InvalidArgument",
      "a pattern is made of primitives, arrays, typed arrays and plain objects",
    );
  }
  const fields = Object.entries(pattern).map(([name, item]) => `${keyOf(name)}:${keyOf(item)}`);
  return `{${fields.sort()}}`;
}
