import type { Content, Flow, Held, KernelCall, KernelRun, OpenBuffer, Place } from "@kernlet/runtime";
import {
  type LinkedRun,
  NO_SIZES,
  type Run,
  type SizeValues,
  sizeOf,
  type Task,
  typeAt,
} from "@kernlet/runtime/devices";
import { byteLength, bytesOf, type Tensor } from "@kernlet/tensor-types";
import type { GpuCode, ShaderCall } from "../lowering/code.ts";
import { shareSlots } from "./arena.ts";
import { BoundCall } from "./bound-call.ts";
import type { Uploaded } from "./constants.ts";
import type { Gpu } from "./gpu.ts";
import { Ledger } from "./ledger.ts";
import { type Compiling, pendingOf } from "./pipelines.ts";
import type { Lot, Region } from "./pool.ts";
import { timed } from "./stopwatch.ts";
import { type Slice, Table } from "./tables.ts";

/** A run of kernels on a GPU: its shaders compiling, and its constants uploaded. */
export class LinkedDispatches implements LinkedRun {
  private readonly gpu: Gpu;
  private readonly plan: Pick<KernelRun, "inputs" | "outputs">;
  private readonly layout: readonly OpenBuffer[];
  private readonly isOpen: boolean;
  private readonly flow: Flow;
  private readonly shaders: readonly Compiling[];
  private readonly constants: Uploaded[] = [];
  private readonly calls: readonly BoundCall[];
  /** For each call, the bindings after its parameters. */
  private readonly extras: readonly (() => Region[])[];
  private readonly sizeTable = new Table();
  private readonly literalTable = new Table();
  private ledger: Ledger | undefined;
  /** The registers of the caches that kernels append to where they lie, by their buffers in the plan. */
  private readonly caches = new Map<number, number>();
  /** For each arena, the plan's buffers in each of its slots. */
  private slots: number[][][] | undefined;
  /** Where each of the plan's buffers lies, and whether that has changed since the calls were bound. */
  private readonly regions: Region[] = [];
  private isStale = true;
  private sizes: SizeValues | undefined;

  constructor({ code, constants, calls, inputs, outputs, layout = [], flow, growths = [] }: KernelRun, gpu: Gpu) {
    const { shaders, kernels } = code as GpuCode;
    this.gpu = gpu;
    this.plan = { inputs, outputs };
    this.layout = layout;
    this.isOpen = layout.some(({ bytes }) => typeof bytes !== "number");
    this.flow = flow ?? [...calls.keys()];
    // They compile while the weights are packed.
    this.shaders = shaders.map((shader) => gpu.pipelines.retain(shader));
    const uses = calls.map(({ kernel }) => kernels.get(kernel) as ShaderCall);
    this.calls = calls.map((call, i) => new BoundCall(call, this.shaders[uses[i].shader], uses[i]));
    this.extras = calls.map(({ sizes }, i) => this.extrasOf(uses[i], sizes));
    const wholes = new Set(growths.map(({ whole }) => whole));
    for (const { register, buffer } of inputs) if (wholes.has(register)) this.caches.set(buffer as number, register);
    try {
      for (const constant of constants) this.constants.push(gpu.constants.retain(constant));
      const failing = calls.filter(({ failure }) => failure);
      if (failing.length > 0) this.ledger = new Ledger(failing, gpu.pool);
      this.literalTable.fill(NO_SIZES, gpu.pool, gpu.commands);
      // A model that cannot fit says so as it loads.
      if (!this.isOpen) this.fitSlots(NO_SIZES);
    } catch (error) {
      this.release();
      throw error;
    }
  }

  get callCount(): number {
    return this.calls.length;
  }

  *submit(registers: Content[], sizes: SizeValues, run: Run): Task {
    const { gpu, ledger, plan } = this;
    const compiling = pendingOf(this.shaders);
    if (compiling.length > 0) yield* gpu.settle(compiling);
    this.prepare(registers, sizes);
    for (const { register, buffer } of plan.inputs) {
      const [content, region] = [registers[register] as Tensor | Held, this.regions[buffer as number]];
      if (ledger?.statuses.has(buffer)) ledger.start.set(bytesOf(content as Tensor), region.offset);
      else if (!this.caches.has(buffer as number)) gpu.write(region, content);
    }
    if (ledger) gpu.commands.upload(ledger.lot, ledger.start);
    yield* this.follow(this.flow, run);
    for (const output of plan.outputs) {
      const { dtype, shape, quantization } = typeAt(output.type, sizes);
      const { gpu: own, offset } = this.regions[output.buffer as number];
      const buffer: Region = { gpu: own, offset, size: byteLength({ dtype, shape }) };
      registers[output.register] = { dtype, shape, quantization, buffer };
    }
  }

  release(): void {
    const { pipelines, constants, pool } = this.gpu;
    for (const shader of this.shaders) pipelines.release(shader);
    for (const constant of this.constants) constants.release(constant);
    for (const own of [this.ledger, this.sizeTable, this.literalTable]) if (own?.lot) pool.destroy(own.lot);
  }

  private extrasOf({ hasHalt, literals }: ShaderCall, sizes: KernelCall["sizes"]): () => Region[] {
    const slices: [Table, Slice][] = [];
    if (sizes) slices.push([this.sizeTable, this.sizeTable.add(sizes)]);
    if (literals.length > 0) slices.push([this.literalTable, this.literalTable.add([...literals])]);
    return () => [
      ...(hasHalt ? [(this.ledger as Ledger).halt] : []),
      ...slices.map(([{ lot }, slice]) => ({ gpu: (lot as Lot).gpu, ...slice })),
    ];
  }

  private put(buffer: number, region: Region): void {
    if (this.regions[buffer]?.gpu !== region.gpu) this.isStale = true;
    this.regions[buffer] = region;
  }

  /** Gives each of the plan's buffers a slot that is large enough. The first sizes decide which share one. */
  private fitSlots(sizes: SizeValues): void {
    const { layout, ledger } = this;
    const bytes = layout.map((buffer) => sizeOf(buffer.bytes, sizes));
    if (!this.slots) {
      const inputs = new Set(this.plan.inputs.map(({ buffer }) => buffer));
      const own = [...layout.keys()].filter((buffer) => !this.caches.has(buffer) && !ledger?.statuses.has(buffer));
      this.slots = [true, false].map((isInput) =>
        shareSlots(
          own.filter((buffer) => inputs.has(buffer) === isInput),
          layout,
          bytes,
        ),
      );
      for (const [buffer, region] of ledger?.statuses ?? []) this.put(buffer as number, region);
    }
    for (const [side, arena] of this.gpu.arenas.entries()) {
      for (const [slot, members] of this.slots[side].entries()) {
        const lot = arena.fit(
          slot,
          members.reduce((most, buffer) => Math.max(most, bytes[buffer]), 0),
          this.isOpen,
        );
        for (const buffer of members) this.put(buffer, lot);
      }
    }
  }

  /** Brings the calls up to date with the sizes, and with where everything lies. */
  private prepare(registers: readonly Content[], sizes: SizeValues): void {
    const { device, pool, commands } = this.gpu;
    this.fitSlots(sizes);
    for (const [buffer, register] of this.caches) this.put(buffer, (registers[register] as Held).buffer as Region);
    this.sizeTable.fill(sizes, pool, commands);
    for (const call of sizes === this.sizes ? [] : this.calls) {
      call.workgroups = sizeOf(call.plan.tasks, sizes);
      call.multiplyAdds = sizeOf(call.plan.multiplyAdds, sizes);
      call.bytes = sizeOf(call.plan.bytes, sizes);
    }
    this.sizes = sizes;
    for (const [i, call] of this.isStale ? this.calls.entries() : []) {
      call.bind(device, [...call.plan.parameters.map((_, at, all) => this.regionOf(all, at)), ...this.extras[i]()]);
    }
    this.isStale = false;
  }

  /** A constant in several pieces is listed once for each. */
  private regionOf(parameters: readonly Place[], at: number): Region {
    const { constant, buffer } = parameters[at];
    if (constant === undefined) return this.regions[buffer as number];
    return this.constants[constant].pieces[at - parameters.findIndex((other) => other.constant === constant)];
  }

  private *follow(flow: Flow, run: Run): Task {
    for (const item of flow) {
      if (typeof item === "number") {
        const call = this.calls[item];
        if (run.observer) run.observer(call, yield* timed(this.gpu, () => this.dispatch(call)));
        else this.dispatch(call);
      } else if (item.kind === "if")
        yield* this.follow((yield* this.isSet(item.flag)) ? item.ifTrue : item.ifFalse, run);
      else {
        for (yield* this.follow(item.head, run); yield* this.isSet(item.flag); yield* this.follow(item.head, run)) {
          run.iterate(item.label);
          yield* this.follow(item.body, run);
        }
      }
    }
  }

  private dispatch({ plan, shader, group, workgroups }: BoundCall): void {
    if (workgroups > 0) this.gpu.commands.dispatch(shader.pipeline as GPUComputePipeline, group, workgroups);
    if (plan.failure) this.gpu.ledgers.add(this.ledger as Ledger);
  }

  private *isSet(flag: Place): Task<boolean> {
    const region = this.regions[flag.buffer as number];
    yield* this.gpu.fetch(new Map([[region, 1]]));
    return this.gpu.readback.bytesOf(region)[0] !== 0;
  }
}
