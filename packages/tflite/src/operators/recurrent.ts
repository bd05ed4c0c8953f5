import type { Rows } from "./row.ts";

/** Recurrent layers, whose rows name the inputs that are `state`. */
export const recurrent: Rows = {};
