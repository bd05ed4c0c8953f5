import {
  type Input,
  KernletError,
  type Tensor as KernletTensor,
  type Model,
  type ResidentTensor,
  type WorkerLoadOptions,
  type WorkerModel,
} from "kernlet";
import type { SessionOptions } from "../session/settings.ts";
import { dataFromKernlet, toKernlet } from "../tensor/conversion.ts";
import type { Tensor } from "../tensor/public.ts";
import { deferredIn, HostTensor } from "../tensor/tensor.ts";
import { CacheChoice } from "./choice.ts";
import { Keeper } from "./keeper.ts";
import type { Kept } from "./kept.ts";

type Results = Record<string, Tensor>;

function isOutOfRoom(error: unknown): boolean {
  return error instanceof KernletError && (error.code === "MemoryLimit" || error.code === "OutOfMemory");
}

function tensorOf(output: KernletTensor): Tensor {
  return new HostTensor(output.dtype, dataFromKernlet(output), output.shape);
}

/** Runs a model on ONNX Runtime's tensors, with its caches left in its memory. */
export class Runner {
  private readonly model: WorkerModel;
  private readonly isInWorker: boolean;
  private readonly choice: CacheChoice;
  private readonly keeper: Keeper;
  private readonly running = new Set<Promise<Results>>();

  constructor(
    model: WorkerModel,
    { worker, memoryLimit }: WorkerLoadOptions,
    preferred: SessionOptions["preferredOutputLocation"],
  ) {
    this.model = model;
    this.isInWorker = worker;
    this.choice = new CacheChoice(model, preferred);
    this.keeper = new Keeper(memoryLimit);
  }

  async run(feeds: readonly Tensor[]): Promise<Results> {
    const run = this.isInWorker ? this.runCopying(feeds) : this.runKeeping(this.model as Model, feeds);
    this.running.add(run);
    try {
      return await run;
    } finally {
      this.running.delete(run);
    }
  }

  /** Lets the runs under way finish, and their outputs outlive the model. */
  async release(): Promise<void> {
    await Promise.allSettled(this.running);
    await this.keeper.copyOut();
    this.model.dispose();
  }

  /** A model in a worker always runs in this way, since `data` cannot wait for a tensor that is kept there. */
  private async runCopying(feeds: readonly Tensor[]): Promise<Results> {
    const outputs = await this.model.run(feeds.map(toKernlet));
    return Object.fromEntries(Object.entries(outputs).map(([name, output]) => [name, tensorOf(output)]));
  }

  private async runKeeping(model: Model, feeds: readonly Tensor[]): Promise<Results> {
    this.choice.noteFeeds(feeds);
    let results: Results;
    try {
      results = this.runOnce(model, feeds);
    } catch (error) {
      if (!isOutOfRoom(error) || this.choice.names.length === 0) throw error;
      // Whether a run fits must not depend on what is kept.
      await this.keeper.copyOut();
      return this.runCopying(feeds);
    }
    await this.keeper.trim();
    return results;
  }

  private runOnce(model: Model, feeds: readonly Tensor[]): Results {
    const inputs = feeds.map((feed): Input => this.keptIn(feed)?.resident ?? toKernlet(feed));
    const fed = feeds.flatMap((feed) => this.keptIn(feed) ?? []);
    const [keep, before] = [this.choice.names, model.memoryBytes];
    const outputs = model.runSync(inputs, { keep }) as Record<string, KernletTensor | ResidentTensor>;
    const residents = new Map(keep.map((name) => [name, outputs[name] as ResidentTensor]));
    const kept = this.keeper.adopt(residents, fed, model.memoryBytes - before);
    const tensorFor = (name: string): Tensor => {
      const tensor = tensorOf(outputs[name] as KernletTensor);
      this.choice.noteOutput(name, tensor);
      return tensor;
    };
    return Object.fromEntries(model.outputs.map(({ name }) => [name, kept.get(name) ?? tensorFor(name)]));
  }

  /** What a feed has in this model's memory. Libraries reshape a tensor by writing to its `dims`, and then it is read. */
  private keptIn(feed: Tensor): Kept | undefined {
    const kept = deferredIn(feed);
    return this.keeper.holds(kept) && kept.resident?.shape.join() === feed.dims.join() ? kept : undefined;
  }
}
