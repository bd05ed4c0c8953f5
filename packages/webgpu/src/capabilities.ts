import type { Target } from "@kernlet/kerngen";

/** Each task of a kernel is one thread, so the portable kernels are built for single values. */
export const TARGET: Target = { lanes: 1, registers: 64, fusedMultiplyAdd: true, isGpu: true };

/** The threads of every workgroup. With one size, any kernels can share a dispatch. */
export const GROUP_SIZE = 128;

/** WebGPU's default limits for one shader, which every adapter has. */
export const MOST_STORAGE_BUFFERS = 8;
export const MOST_SHARED_BYTES = 16384;
export const MOST_GROUPS_ALONG_AXIS = 65535;
/** What the offset of a binding must be a multiple of. */
export const BINDING_ALIGNMENT = 256;

/** What differs between GPUs, as far as kernels depend on it. */
export interface Capabilities {
  /** The most bytes that a kernel can see through one binding. */
  readonly bindingBytes: number;
  /** The most operations that one thread should be given. */
  readonly threadWork: number;
  readonly hasSubgroups: boolean;
  /** Whether products keep their weights, and multiply, in float16. */
  readonly usesFloat16: boolean;
}
