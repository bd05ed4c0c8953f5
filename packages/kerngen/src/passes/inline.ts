import { addressOf } from "../ir/addresses.ts";
import type { Index, KernelBuffer } from "../ir/buffer.ts";
import type { KernelBuilder } from "../ir/builder.ts";
import { type Element, elementBytes, invalidKernel } from "../ir/elements.ts";
import type { Access, Kernel, Memory } from "../ir/nodes.ts";
import { coerce, constant, type Value } from "../ir/value.ts";
import { sharedMemory } from "../ir/workgroups.ts";
import { Copier, type Task } from "./copier.ts";

/** Memory that stands for a parameter. Each access sees it as the element that it wants. */
interface Region {
  readonly buffer: KernelBuffer;
  /** Where the parameter starts. It may be negative, and is a multiple of the size of every element accessed. */
  readonly byteOffset?: Index;
}

/**
 * Stands for the loads of an input. `index` counts in `access.element`, which is u8 for a bool input. The result has
 * the type of the load: i32 for narrow elements, unless the kernel loads them as they are.
 */
type Loader = (
  index: Value,
  access: { readonly element: Element; readonly lanes: number; readonly count: number },
) => Value;

/** What stands for a parameter of an inlined kernel. */
export type Argument = Region | Loader;

/** Which task an inlined kernel runs, and where. */
export interface Placement extends Task {
  /** Where the task has its `scratchBytes`. By default its scratch is declared anew. */
  readonly scratch?: Region;
}

/** A number of bytes in elements. Dividing the constant factors keeps the alignment of an address provable. */
function inElements(bytes: Value, access: Access): Value {
  const size = elementBytes(access.element);
  if (size === 1) return bytes;
  const { terms, factors, offset } = addressOf({ ...access, element: "u8", index: bytes });
  if (offset % size !== 0 || factors.some((factor) => factor % size !== 0)) {
    if (terms.length === 0) throw invalidKernel(`an offset of ${offset} bytes splits an element of ${access.element}`);
    return bytes.shr(Math.log2(size));
  }
  return terms.reduce((sum, term, i) => sum.add(term.mul(factors[i] / size)), constant("i32", 0)).add(offset / size);
}

class Inliner extends Copier {
  private readonly standIns = new Map<Memory, Argument>();
  /** Each memory's offset in elements, by the size of the element. */
  private readonly offsets = new Map<Memory, Value[]>();

  constructor(k: KernelBuilder, kernel: Kernel, args: readonly Argument[], { scratch }: Placement) {
    super(k, kernel);
    for (const memory of kernel.parameters) this.standIns.set(memory, args[memory.position]);
    if (!scratch) return;
    const start = coerce(scratch.byteOffset ?? 0, "i32", 1);
    for (const memory of kernel.scratch)
      this.standIns.set(memory, { ...scratch, byteOffset: start.add(memory.position) });
  }

  protected bufferFor(memory: Memory): KernelBuffer {
    return this.regionFor(memory).buffer;
  }

  protected override indexOf(access: Access): Value {
    const { memory } = access;
    const index = this.copyOf(access.index);
    const { byteOffset } = this.regionFor(memory);
    if (!byteOffset) return index;
    const offsets = this.offsets.get(memory) ?? [];
    this.offsets.set(memory, offsets);
    const size = elementBytes(access.element);
    offsets[size] ??= inElements(coerce(byteOffset, "i32", 1), access);
    return index.add(offsets[size]);
  }

  protected override load(value: Value, access: Access): Value {
    const loader = this.standIns.get(access.memory);
    if (typeof loader !== "function") return super.load(value, access);
    const { lanes } = value;
    const loaded = loader(this.copyOf(access.index), { element: access.element, lanes, count: access.count });
    // A bool is loaded as a byte, and then compared with 0.
    return coerce(loaded.element === "bool" ? loaded.to("i32") : loaded, value.element, lanes);
  }

  private regionFor(memory: Memory): Region {
    let standIn = this.standIns.get(memory);
    if (!standIn) {
      const { role, element, length = 0 } = memory;
      standIn = { buffer: role === "shared" ? sharedMemory(this.k, element, length) : this.k.scratch(element, length) };
      this.standIns.set(memory, standIn);
    }
    if (typeof standIn === "function") throw invalidKernel(`${memory.name} is written, so no function stands for it`);
    return standIn;
  }
}

/**
 * Copies one task of a finished kernel into the present block of the kernel being built, without its dead values.
 * Nothing checks that the task exists. A kernel without a parallel range is its one task.
 * @param args What stands for each parameter.
 * @throws `InvalidKernel` if the arguments do not fit the parameters.
 */
export function inlineKernel(k: KernelBuilder, kernel: Kernel, args: readonly Argument[], place: Placement): void {
  if (args.length !== kernel.parameters.length) {
    throw invalidKernel(`${kernel.name} takes ${kernel.parameters.length} arguments, got ${args.length}`);
  }
  new Inliner(k, kernel, args, place).copyTask(place);
}
