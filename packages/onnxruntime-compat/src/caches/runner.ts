import type { Input, Tensor as KernletTensor, LoadOptions, Model, ResidentTensor, WorkerModel } from "kernlet";
import { isOutOfRoom } from "../errors.ts";
import type { Results, Runner } from "../session/runner.ts";
import type { SessionOptions } from "../session/settings.ts";
import { fromKernlet, toKernlet } from "../tensor/conversion.ts";
import type { Tensor } from "../tensor/public.ts";
import { deferredIn } from "../tensor/tensor.ts";
import { CacheChoice } from "./choice.ts";
import { Keeper } from "./keeper.ts";
import type { Kept } from "./kept.ts";

/** Runs a model on ONNX Runtime's tensors, with its caches left in its memory. */
export class CachingRunner implements Runner {
  private readonly model: WorkerModel;
  private readonly isInWorker: boolean;
  private readonly choice: CacheChoice;
  private readonly keeper: Keeper;
  /** The size of the model's memory after the last run, so that runs which overlap count its growth once. */
  private countedBytes = 0;

  constructor(
    model: WorkerModel,
    { worker, memoryLimit }: Pick<LoadOptions, "memoryLimit"> & { readonly worker: boolean },
    preferred: SessionOptions["preferredOutputLocation"],
  ) {
    this.model = model;
    this.isInWorker = worker;
    this.choice = new CacheChoice(model, preferred);
    this.keeper = new Keeper(memoryLimit);
  }

  readsInPlace(): boolean {
    return false;
  }

  run(feeds: readonly Tensor[]): Promise<Results> {
    return this.isInWorker ? this.runCopying(feeds) : this.runKeeping(this.model as Model, feeds);
  }

  async release(): Promise<void> {
    await this.keeper.copyOut();
    this.model.dispose();
  }

  /** A model in a worker always runs in this way, since `data` cannot wait for a tensor that is kept there. */
  private async runCopying(feeds: readonly Tensor[]): Promise<Results> {
    const outputs = await this.model.run(feeds.map(toKernlet));
    return Object.fromEntries(Object.entries(outputs).map(([name, output]) => [name, fromKernlet(output)]));
  }

  private async runKeeping(model: Model, feeds: readonly Tensor[]): Promise<Results> {
    this.choice.noteFeeds(feeds);
    let results: Results;
    try {
      results = await this.runOnce(model, feeds);
    } catch (error) {
      if (!isOutOfRoom(error) || this.choice.names.length === 0) throw error;
      // Whether a run fits must not depend on what is kept.
      await this.keeper.copyOut();
      return this.runCopying(feeds);
    }
    await this.keeper.trim();
    return results;
  }

  /** Native code may have to be built first. Other runs can then begin, and `fed` can be copied out. */
  private async runOnce(model: Model, feeds: readonly Tensor[]): Promise<Results> {
    const inputs = feeds.map((feed): Input => this.keptIn(feed)?.resident ?? toKernlet(feed));
    const fed = feeds.flatMap((feed) => this.keptIn(feed) ?? []);
    const [keep, before] = [[...this.choice.names], model.memoryBytes];
    const outputs = (await model.run(inputs, { keep })) as Record<string, KernletTensor | ResidentTensor>;
    const residents = new Map(keep.map((name) => [name, outputs[name] as ResidentTensor]));
    const growth = model.memoryBytes - Math.max(before, this.countedBytes);
    this.countedBytes = model.memoryBytes;
    const kept = this.keeper.adopt(
      residents,
      fed.filter((past) => past.resident),
      growth,
    );
    const tensorFor = (name: string): Tensor => {
      const tensor = fromKernlet(outputs[name] as KernletTensor);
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
