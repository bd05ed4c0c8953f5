export { KernletError } from "@kernlet/tensor-types";
export { Cell } from "./cell.ts";
export type { Kind, KindInput, KindValues } from "./kinds.ts";
export { SymbolTable } from "./symbol-table.ts";
