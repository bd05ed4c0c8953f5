import type { Rows } from "./row.ts";

/** Operators that look rows up by key or by hash. */
export const lookup: Rows = {};
