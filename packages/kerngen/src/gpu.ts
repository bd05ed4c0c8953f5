export { uniforms } from "./ir/uniforms.ts";
export { acrossSubgroup, barrier, type Subgroup, sharedMemory, subgroup, workgroups } from "./ir/workgroups.ts";
export { type Argument, inlineKernel, type Placement } from "./passes/inline.ts";
export { legalizeKernel } from "./passes/legalize.ts";
export { type ShaderUse, type SharedShaders, shareShaders } from "./text/sharing/share-shaders.ts";
