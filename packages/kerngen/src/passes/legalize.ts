import type { KernelBuffer } from "../ir/buffer.ts";
import { defineKernel, type KernelBuilder, type Variable } from "../ir/builder.ts";
import { type Element, elementBytes, isNarrow } from "../ir/elements.ts";
import type { Access, Assign, Kernel, Loop, Memory, Slot, Store } from "../ir/nodes.ts";
import { allStatements } from "../ir/statements.ts";
import { uniforms } from "../ir/uniforms.ts";
import { constant, Value, vector } from "../ir/value.ts";
import { sharedMemory, workgroups } from "../ir/workgroups.ts";
import { Copier } from "./copier.ts";
import { isNanTest, isolatedSum, nanTestByBits, roundedSumIn } from "./exact-floats.ts";
import { computeLanes, constantLane, is64Bits, type Lane, lanesOfWords, wordsOf } from "./lanes.ts";

const MOST_LANES = 4;

/** What the whole kernel tells about its parts. */
interface Survey {
  readonly isLegal: boolean;
  /** The sums whose very rounding matters. */
  readonly roundedSums: ReadonlySet<Value>;
  /** Memories of whole words that are written in smaller parts. */
  readonly writtenInParts: ReadonlySet<Memory>;
}

function lacksType({ element, lanes }: Value | Slot): boolean {
  return lanes > MOST_LANES || is64Bits(element) || isNarrow(element);
}

function survey({ parameters, scratch, shared, body }: Kernel): Survey {
  const roundedSums = new Set<Value>();
  const writtenInParts = new Set<Memory>();
  let isLegal = ![...parameters, ...scratch, ...shared].some(({ element }) => is64Bits(element));
  for (const item of allStatements(body)) {
    if (item instanceof Value) {
      const sum = roundedSumIn(item);
      if (sum) roundedSums.add(sum);
      if (sum || lacksType(item) || item.args.some(lacksType) || isNanTest(item)) isLegal = false;
    } else if (item.op === "store") {
      const { memory, element } = item.access;
      if (isNarrow(element) && elementBytes(memory.element) >= 4) writtenInParts.add(memory);
      if (lacksType(item.values[0])) isLegal = false;
    } else if (item.op === "declare" && lacksType(item.slot)) isLegal = false;
  }
  return { isLegal: isLegal && writtenInParts.size === 0, roundedSums, writtenInParts };
}

/** Declares the memory that takes the place of `memory`, with the same bytes. */
function redeclare(k: KernelBuilder, memory: Memory, element: Element): KernelBuffer {
  const { name, role, isUniform } = memory;
  const length = ((memory.length ?? 0) * elementBytes(memory.element)) / elementBytes(element);
  if (role === "scratch") return k.scratch(element, length);
  if (role === "shared") return sharedMemory(k, element, length);
  return isUniform ? uniforms(k, name, element, length) : k[role](name, element);
}

function scalarsOf(value: Value): Value[] {
  return Array.from({ length: value.lanes }, (_, i) => value.lane(i));
}

class Legalizer extends Copier {
  private readonly buffers = new Map<Memory, KernelBuffer>();
  private readonly roundedSums: ReadonlySet<Value>;
  /** What stands for the values and variables whose types WGSL lacks. */
  private readonly splitValues = new Map<Value, readonly Lane[]>();
  private readonly splitVariables = new Map<Slot, readonly Variable[]>();

  constructor(k: KernelBuilder, kernel: Kernel, { roundedSums, writtenInParts }: Survey) {
    super(k, kernel);
    this.roundedSums = roundedSums;
    for (const memory of [...kernel.parameters, ...kernel.scratch, ...kernel.shared]) {
      const whole = is64Bits(memory.element) ? "u32" : memory.element;
      this.buffers.set(memory, redeclare(k, memory, writtenInParts.has(memory) ? "u8" : whole));
    }
  }

  /** Copies a value from beside the parallel range, with all that it needs. */
  copyAhead(value: Value, copied: Set<Value> = new Set()): Value {
    if (value.op !== "constant" && !copied.has(value)) {
      copied.add(value);
      for (const arg of value.args) this.copyAhead(arg, copied);
      this.copyValue(value);
    }
    return this.copyOf(value);
  }

  protected bufferFor(memory: Memory): KernelBuffer {
    return this.buffers.get(memory) as KernelBuffer;
  }

  protected override copyValue(value: Value): void {
    if (lacksType(value)) this.splitValues.set(value, this.split(value));
    else if (value.args.some(lacksType)) this.setCopy(value, vector(wordsOf(this.split(value))));
    else super.copyValue(value);
  }

  protected override compute(value: Value, args: readonly Value[]): Value {
    if (this.roundedSums.has(value)) return isolatedSum(value, args);
    return isNanTest(value) ? nanTestByBits(value, args[0]) : super.compute(value, args);
  }

  protected override store(store: Store): void {
    const { access, values, saturate } = store;
    if (!lacksType(values[0])) {
      super.store(store);
      return;
    }
    const { buffer, index, words } = this.wordsAt(access);
    const content = wordsOf(values.flatMap((value) => this.lanesOf(value)));
    for (let at = 0; at < words; at += MOST_LANES) {
      const count = Math.min(MOST_LANES, words - at);
      const part = Array.from({ length: vectorLanes(count) }, (_, i) => content[at + Math.min(i, count - 1)]);
      buffer.store(index.add(at), vector(part), { count, saturate });
    }
  }

  protected override assign(assign: Assign): void {
    const { op, slot, value } = assign;
    if (!lacksType(slot)) {
      super.assign(assign);
      return;
    }
    const words = wordsOf(this.lanesOf(value));
    if (op === "declare")
      this.splitVariables.set(
        slot,
        words.map((word) => this.k.variable(word)),
      );
    else for (const [i, variable] of (this.splitVariables.get(slot) ?? []).entries()) variable.set(words[i]);
  }

  private lanesOf(value: Value): readonly Lane[] {
    const { element, lanes, literal } = value;
    if (literal !== undefined) return new Array<Lane>(lanes).fill(constantLane(element, literal));
    return this.splitValues.get(value) ?? scalarsOf(this.copyOf(value));
  }

  private split(value: Value): readonly Lane[] {
    const { op, element, args, detail } = value;
    if (op === "load") return this.loadLanes(value, detail as Access);
    if (op === "read") {
      const words = (this.splitVariables.get(detail as Slot) ?? []).map((variable) => variable.get());
      return lanesOfWords(words, element);
    }
    const operands = args.map((arg) => this.lanesOf(arg));
    return computeLanes(this.k, value, operands, (scalars) => this.compute(value, scalars));
  }

  private loadLanes({ element, lanes }: Value, access: Access): readonly Lane[] {
    const { buffer, index, words } = this.wordsAt(access);
    // Halves are read one by one, so that those that nothing needs are not read.
    const step = is64Bits(element) ? 1 : MOST_LANES;
    const loaded: Value[] = [];
    for (let at = 0; at < words; at += step) {
      const count = Math.min(step, words - at);
      loaded.push(...scalarsOf(buffer.load(index.add(at), vectorLanes(count), { count })).slice(0, count));
    }
    return [...lanesOfWords(loaded, element), ...new Array<Lane>(lanes - access.count).fill(constantLane(element, 0))];
  }

  /** An access in elements of at most 32 bits. */
  private wordsAt(access: Access): { buffer: KernelBuffer; index: Value; words: number } {
    const { memory, element, count } = access;
    const perElement = is64Bits(element) ? 2 : 1;
    const buffer = this.bufferFor(memory).as(is64Bits(element) ? "u32" : element);
    return { buffer, index: this.indexOf(access).mul(perElement), words: count * perElement };
  }
}

/** The lanes of the vector that holds up to four elements. */
function vectorLanes(count: number): number {
  return count > 2 ? MOST_LANES : count;
}

/**
 * The same kernel in types that WGSL has, and in forms that survive a GPU compiler's reordering of float arithmetic.
 * Parameters keep their order and their bytes, but not always their elements.
 * @returns `kernel` itself if nothing needs doing.
 * @throws `Unsupported` if it computes with an f64, which it may only move.
 */
export function legalizeKernel(kernel: Kernel): Kernel {
  const findings = survey(kernel);
  if (findings.isLegal) return kernel;
  const { name, body, workgroupSize } = kernel;
  const range = body.statements.find((item): item is Loop => item.op === "parallel");
  return defineKernel(name, (k) => {
    const legalizer = new Legalizer(k, kernel, findings);
    // What lies beside the range moves into it, since a division becomes statements.
    const run = (task: Value, member?: Value): void => legalizer.copyTask({ task, member });
    if (!range) run(constant("i32", 0));
    else if (workgroupSize) workgroups(k, legalizer.copyAhead(range.to), workgroupSize, run);
    else k.parallel(legalizer.copyAhead(range.to), run);
  });
}
