/** What a kernel's author needs to know about the machine, to pick vector widths and tile sizes. */
export interface Target {
  /** The 32-bit lanes in a vector: 4 for WebAssembly, 1 for a machine without SIMD. */
  readonly lanes: number;
  /** How many vectors fit in registers. */
  readonly registers: number;
  /** Whether `mulAdd` is one instruction. On WebAssembly that takes relaxed SIMD. */
  readonly fusedMultiplyAdd: boolean;
  /** The type whose `addDot` with i8 is quicker than that of i16, if there is one. For i8, it may take `pairsFit`. */
  readonly byteDot?: "i8" | "u8";
  /** Whether small code and buffers matter more than speed, as on a microcontroller. */
  readonly savesMemory?: boolean;
  /** Whether a C compiler builds the kernels for a CPU with caches, and no engine that must be quick about it. */
  readonly isNative?: boolean;
  /** Whether it is a GPU: tasks should be as small as they can be, and float64 is lacking. */
  readonly isGpu?: boolean;
}
