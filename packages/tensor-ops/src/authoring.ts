// What a compiler needs to turn operators into steps, and steps into kernels.
export { countKeys, findInTable } from "./host/tables.ts";
export { describe, type OperatorDefinition, prepare } from "./operator/prepare.ts";
export { nameAt, needsValue } from "./operator/signature.ts";
export { operatorRegistry } from "./registry.ts";
export { bindingsOf, emitStep, identity } from "./trace/emit.ts";
export {
  constantOf,
  constantValue,
  hasKnownShape,
  isConstant,
  lazyConstant,
  newOperand,
  type Operand,
  type Storage,
} from "./trace/operand.ts";
export * from "./trace/steps.ts";
export { Trace } from "./trace/trace.ts";
export { reshapeView, type View } from "./trace/views.ts";
