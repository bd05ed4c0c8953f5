// What a compiler needs to turn operators into steps, and steps into kernels. Sizes may be open here.
export { countKeys, findInTable } from "./host/tables.ts";
export { check } from "./kernels/check.ts";
export { filled } from "./kernels/scatter.ts";
export { mapViews } from "./layout/copy.ts";
export { produce } from "./layout/map.ts";
export { describe, type OperatorDefinition, prepare } from "./operator/prepare.ts";
export { nameAt, needsValue } from "./operator/signature.ts";
export { exampleOf, isFixed, leastOf, pin, plus, type Size, times } from "./sizes/arithmetic.ts";
export type { Atom, Polynomial } from "./sizes/polynomial.ts";
export { dependsOn, type OpenSize, SizeNeeded, SizeScope } from "./sizes/scope.ts";
export { allFixed, countOf, equalShapes, type OpenType, pinned, type Sizes } from "./sizes/shapes.ts";
export type * from "./trace/backend.ts";
export { bindingsOf, type Emitted, emit } from "./trace/emit.ts";
export { withElements } from "./trace/evaluate.ts";
export { indexOf, parallel } from "./trace/loops.ts";
export {
  bytesIn,
  constantOf,
  constantValue,
  type FixedOperand,
  hasKnownShape,
  isConstant,
  isKnown,
  lazyConstant,
  loadedElement,
  newOperand,
  type Operand,
  type Storage,
} from "./trace/operand.ts";
export * from "./trace/steps.ts";
export { type Circumstances, Trace } from "./trace/trace.ts";
export { reshapeView, type View, viewOf } from "./trace/views.ts";
