// What a back end needs, beside the entry `steps`, to write schedules of its own.
export { formulaWithoutFloat64 } from "./formulas/without-float64/index.ts";
export { standardizerOf } from "./kernels/standardize-rows.ts";
export { planned } from "./layout/map.ts";
export { blockedRegions, rearrange } from "./layout/rearrange.ts";
export { scheduleAttention } from "./schedules/attention/attend.ts";
export { LEAST_FLOAT, type Plan as AttentionPlan } from "./schedules/attention/plan.ts";
export { type Task as AttentionTask, taskAt, tasksIn } from "./schedules/attention/task.ts";
export { packedType } from "./schedules/matmul/weights.ts";
export { quotient, quotientUp, remainder, usualOf } from "./sizes/arithmetic.ts";
export { broadcast, denseStrides } from "./sizes/shapes.ts";
export type { Crews } from "./trace/crew.ts";
export { declareMapping, simplestMapping } from "./trace/emit-mapping.ts";
export { asValue, coordinatesOf, launched, offsetOf, sizeValue } from "./trace/loops.ts";
export { deriveConstant, elementOf, reshaped, type Strided } from "./trace/operand.ts";
export { type Axis, axesOf, denseOf, mergeAxes, sizesOf, stridedOf, stridesIn } from "./trace/views.ts";
