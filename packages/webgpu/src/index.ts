export type { GpuOptions } from "./adapter.ts";
export type * from "./model/types.ts";
export { openWebGpu, type WebGpu } from "./open.ts";
