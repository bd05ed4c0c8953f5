import type { KernelBuffer } from "./buffer.ts";
import { checkCount, type KernelBuilder } from "./builder.ts";
import type { Element } from "./elements.ts";
import { draftOf } from "./gpu-draft.ts";

/**
 * Declares the next parameter: a small input that a GPU keeps in uniform or constant memory. On a CPU it is a plain one.
 * @param length Its elements. Without it, every index must be a constant, and it is as long as they need.
 */
export function uniforms(k: KernelBuilder, name: string, element: Element, length?: number): KernelBuffer {
  const buffer = k.input(name, element);
  if (length === undefined) draftOf(k).measured.set(buffer.memory, 0);
  Object.assign(buffer.memory, { isUniform: true, length: checkCount("a uniform length", length ?? 0, 0) });
  return buffer;
}
