import type { Rows } from "./row.ts";

/** Operators that decode and select boxes. */
export const detection: Rows = {};
