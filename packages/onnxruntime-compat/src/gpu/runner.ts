import type { GpuModel, GpuResidentTensor, GpuTensor, Input, Tensor as KernletTensor, TensorInfo } from "kernlet";
import { isObject, isOutOfRoom } from "../errors.ts";
import type { Fetches } from "../session/arguments.ts";
import type { Results, Runner } from "../session/runner.ts";
import type { SessionOptions } from "../session/settings.ts";
import { isPacked } from "../tensor/arrays.ts";
import { fromKernlet, toKernlet } from "../tensor/conversion.ts";
import type { Tensor } from "../tensor/public.ts";
import { canDownload, HostTensor } from "../tensor/tensor.ts";
import { canBeCopied } from "./buffers.ts";
import { GpuOutput, tensorOver } from "./output.ts";

type Result = KernletTensor | GpuResidentTensor | GpuTensor;

/** What stands behind the outputs of all sessions. */
const origins = new WeakMap<Tensor, GpuOutput>();

/** Kernlet gives each 4-bit value a byte, so its buffers of those are not ONNX Runtime's. */
const fitsBuffer = (type: string): boolean => type !== "string" && !isPacked(type);

const isInBuffer = (tensor: Tensor): boolean => tensor.location === "gpu-buffer" && fitsBuffer(tensor.type);

/** Runs a model on WebGPU. Since `data` cannot wait, only the outputs that are asked to stay there do. */
export class GpuRunner implements Runner {
  private readonly model: GpuModel;
  private readonly staying: readonly string[];
  /** The outputs in the model's memory. */
  private readonly residents = new Set<GpuOutput>();
  private readonly collected = new FinalizationRegistry<GpuOutput>((output) => output.dispose());

  constructor(model: GpuModel, preferred: SessionOptions["preferredOutputLocation"]) {
    const stays = ({ name, dtype }: TensorInfo): boolean =>
      fitsBuffer(dtype) && (isObject(preferred) ? preferred[name] : preferred) === "gpu-buffer";
    this.model = model;
    this.staying = model.outputs.filter(stays).map(({ name }) => name);
  }

  /** Where a buffer is unfit and there is no other way to its data, the run says what is wrong with it. */
  readsInPlace(feed: Tensor): boolean {
    if (!isInBuffer(feed)) return false;
    const origin = origins.get(feed);
    return origin ? origin.device === this.model.gpuDevice : canBeCopied(feed.gpuBuffer) || !canDownload(feed);
  }

  async run(feeds: readonly Tensor[], fetches: Fetches | undefined): Promise<Results> {
    try {
      return await this.runOnce(feeds, fetches);
    } catch (error) {
      if (!isOutOfRoom(error) || this.residents.size === 0) throw error;
      // Whether a run fits must not depend on what is kept.
      this.moveAllOut();
      return this.runOnce(feeds, fetches);
    }
  }

  async release(): Promise<void> {
    try {
      this.moveAllOut();
    } finally {
      this.model.dispose();
    }
  }

  private async runOnce(feeds: readonly Tensor[], fetches: Fetches | undefined): Promise<Results> {
    // These come first, since a feed that is also written to moves out as its buffer is taken.
    const buffers = [...(fetches ?? [])].flatMap(([name, target]) =>
      target && isInBuffer(target) ? [[name, target.gpuBuffer] as const] : [],
    );
    const isKept = ({ name, dtype }: TensorInfo): boolean =>
      // Keeping an output that nobody wants spares its way to the CPU.
      fetches && !fetches.has(name) ? fitsBuffer(dtype) : !fetches?.get(name) && this.staying.includes(name);
    const keep = this.model.outputs.filter(isKept).map(({ name }) => name);
    const inputs = feeds.map((feed) => this.inputFor(feed));
    const outputs: Record<string, Result> = await this.model.run(inputs, { keep, out: Object.fromEntries(buffers) });
    return Object.fromEntries(this.model.outputs.map(({ name }) => [name, this.tensorOf(outputs[name])]));
  }

  /** Libraries reshape a tensor by writing to its `dims`, and then it goes by its buffer. */
  private inputFor(feed: Tensor): Input | GpuTensor {
    if (!isInBuffer(feed)) return toKernlet(feed);
    const origin = origins.get(feed);
    const resident = origin && this.residents.has(origin) ? origin.resident : undefined;
    if (resident?.shape.join() === feed.dims.join()) return resident;
    return { dtype: feed.type, shape: feed.dims, gpuBuffer: feed.gpuBuffer };
  }

  private tensorOf(result: Result): Tensor {
    if ("data" in result) return fromKernlet(result);
    const [type, dims] = [result.dtype as Tensor.Type, [...result.shape]];
    if (!("read" in result)) return new HostTensor({ location: "gpu-buffer", type, dims, gpuBuffer: result.gpuBuffer });
    const output = new GpuOutput(this.model.gpuDevice, result, this.forget);
    const tensor = tensorOver(output, type, dims);
    origins.set(tensor, output);
    this.residents.add(output);
    this.collected.register(tensor, output, output);
    return tensor;
  }

  private moveAllOut(): void {
    for (const output of this.residents) output.moveOut();
  }

  /** A buffer that has moved out may outlive its tensor, and is collected by itself. */
  private readonly forget = (output: GpuOutput): void => {
    this.residents.delete(output);
    this.collected.unregister(output);
  };
}
