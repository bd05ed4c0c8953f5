// Models of tables and text.
export * from "../../classes.ts";
export * from "../../numerals.ts";
export * from "../../strings.ts";
export * from "../../trees.ts";
