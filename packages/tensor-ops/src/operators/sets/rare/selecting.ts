// Finding the greatest, the distinct or the nonzero elements.
export * from "../../selecting.ts";
