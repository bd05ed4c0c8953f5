// A namespace object keeps every operator alive, and is bundled beside the module that it stands for. Only the
// registry imports this one, so the main entry's bundle holds none.
export * from "./operators/index.ts";
