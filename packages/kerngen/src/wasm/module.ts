import type { Kernel } from "../ir/nodes.ts";
import type { Target } from "../ir/target.ts";
import { join, name, section, unsigned } from "./encoding.ts";
import { emitFunction } from "./function.ts";
import { I32 } from "./opcodes.ts";

const HEADER = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const SECTIONS = { type: 1, import: 2, function: 3, export: 7, code: 10 } as const;
const MOST_PAGES = 65536;

/**
 * The calling convention of every kernel in a WebAssembly module.
 * @param table The address of a list of 32-bit addresses, one for each of the kernel's parameters.
 * @param scratch The address of `scratchBytes` bytes that no other thread uses.
 * @param begin The first task to run. Those below 0 do nothing, but count toward an engine's finding the kernel hot.
 * @param end The task before which to stop: `tasks` for all of them.
 */
export type WasmKernelFunction = (table: number, scratch: number, begin: number, end: number) => void;

/** Gathers kernels into a WebAssembly module, which imports its memory as `env.memory`. */
export class WasmModuleBuilder {
  private readonly target: Target;
  private readonly functions: Uint8Array[] = [];
  private readonly indicesByLength = new Map<number, number[]>();
  private readonly names: string[] = [];

  /** @param target Says which relaxed SIMD instructions the module may use. */
  constructor(target: Target) {
    this.target = target;
  }

  /**
   * Adds a kernel and returns the name of its export. Kernels with the same code share one.
   * @throws `Unsupported` for a vector of more than 128 bits, for f16 and for workgroups.
   */
  add(kernel: Kernel): string {
    const code = emitFunction(kernel, this.target);
    const alike = this.indicesByLength.get(code.length) ?? [];
    let index = alike.find((other) => this.functions[other].every((byte, at) => byte === code[at]));
    if (index === undefined) {
      index = this.functions.push(code) - 1;
      this.indicesByLength.set(code.length, [...alike, index]);
      this.names.push(`${kernel.name.replace(/\W/g, "_")}_${index}`);
    }
    return this.names[index];
  }

  /** The module's bytes. With `sharedMemory`, it imports a memory that threads share, of any maximum. */
  finish({ sharedMemory = false }: { readonly sharedMemory?: boolean } = {}): Uint8Array<ArrayBuffer> {
    const limits = sharedMemory ? [3, 0, ...unsigned(MOST_PAGES)] : [0, 0];
    return join([
      HEADER,
      ...section(SECTIONS.type, [[0x60, 4, I32, I32, I32, I32, 0]]),
      ...section(SECTIONS.import, [[...name("env"), ...name("memory"), 2, ...limits]]),
      ...section(
        SECTIONS.function,
        this.functions.map(() => [0]),
      ),
      ...section(
        SECTIONS.export,
        this.names.map((text, index) => [...name(text), 0, ...unsigned(index)]),
      ),
      ...section(SECTIONS.code, this.functions),
    ]);
  }
}
