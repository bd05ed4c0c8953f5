// The parameters of one dispatch, and what stands for each of its parts' own.
import {
  constant,
  type Element,
  elementBytes,
  type KernelBuffer,
  type KernelBuilder,
  type Value,
} from "@kernlet/kerngen";
import { type Argument, uniforms } from "@kernlet/kerngen/gpu";
import type { Storage } from "@kernlet/tensor-ops/steps";
import type { Capabilities } from "../capabilities.ts";

/** A uniform buffer may be this large on any adapter. */
export const UNIFORM_BYTES = 16384;
/** Of a shader's twelve uniform buffers, three are for halting, sizes and literals. */
const SPARE_UNIFORMS = 9;

/** The inputs that could be uniform buffers where a kernel has too many storage buffers, the smallest first. */
export function spillable(reads: readonly Storage[]): Storage[] {
  return [...new Set(reads)]
    .filter(({ open, byteLength }) => !open && byteLength <= UNIFORM_BYTES)
    .sort((a, b) => a.byteLength - b.byteLength)
    .slice(0, SPARE_UNIFORMS);
}

/** A storage as a dispatch binds it. */
export interface Parameter {
  readonly storage: Storage;
  readonly element: Element;
  readonly role: "input" | "uniform" | "output";
  readonly pieces: number;
}

/** Declares a parameter's buffers: one for each piece. */
export function declare(k: KernelBuilder, { storage, element, role, pieces }: Parameter): KernelBuffer[] {
  if (role === "uniform")
    return [uniforms(k, "small", element, Math.max(1, storage.byteLength / elementBytes(element)))];
  return Array.from({ length: pieces }, () => k[role](role, element));
}

/** What stands for a part's parameter. No vector that is read lies across two pieces. */
export function argumentFor(
  k: KernelBuilder,
  pieces: readonly KernelBuffer[],
  byteOffset: number,
  { bindingBytes }: Capabilities,
): Argument {
  if (pieces.length === 1) return { buffer: pieces[0], byteOffset };
  return (index, { element, lanes, count }) => {
    const length = bindingBytes / elementBytes(element);
    const loaded = k.variable(constant(pieces[0].as(element).wideElement, 0, lanes));
    const piece: Value = index.div(length);
    for (const [i, buffer] of pieces.entries()) {
      k.if(piece.eq(i), () => loaded.set(buffer.as(element).load(index.sub(i * length), lanes, { count })));
    }
    return loaded.get();
  };
}
