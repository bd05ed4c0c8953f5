// The compiler with no operators of its own, so that a bundle holds only those that its caller brings.
export { compileWith, type NewRegistry } from "./compile.ts";
export { whyDeferred } from "./deferred.ts";
