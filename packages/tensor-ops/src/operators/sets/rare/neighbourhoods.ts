// Reductions over windows of any axes.
export * from "../../neighbourhoods.ts";
