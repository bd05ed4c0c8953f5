// Every table of rows.

export * from "./common.ts";
export * from "./rare.ts";
