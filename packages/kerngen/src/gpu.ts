export { uniforms } from "./ir/uniforms.ts";
export { acrossSubgroup, barrier, type Subgroup, sharedMemory, subgroup, workgroups } from "./ir/workgroups.ts";
