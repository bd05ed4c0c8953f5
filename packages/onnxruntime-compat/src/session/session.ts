import { type GpuModel, KernletError, loadModel, type WorkerLoadOptions, type WorkerModel } from "kernlet";
import { CachingRunner } from "../caches/runner.ts";
import { GpuRunner } from "../gpu/runner.ts";
import { endLongTurn } from "../tasks.ts";
import type { Tensor } from "../tensor/public.ts";
import { createArguments, feedsIn, runArguments } from "./arguments.ts";
import { deviceFor } from "./device.ts";
import { fetched } from "./fetches.ts";
import { loadOptionsOf } from "./load-options.ts";
import { checkOverridden, type Described, describe, overridesIn } from "./metadata.ts";
import type { InferenceSession } from "./public.ts";
import type { Runner } from "./runner.ts";

const isOnDevice = ({ location }: Tensor): boolean => ["texture", "gpu-buffer", "ml-tensor"].includes(location);

/** The class behind `InferenceSession`, where its members are described. */
export class Session implements InferenceSession {
  readonly inputMetadata: readonly Described[];
  readonly outputMetadata: readonly Described[];
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  private readonly hasOverrides: boolean;
  private readonly running = new Set<Promise<unknown>>();
  /** A function, since the proxies of UI frameworks would stand in for any object behind it. */
  private runner: (() => Runner) | undefined;

  private constructor(model: WorkerModel, runner: Runner, overrides: ReadonlyMap<string, number>) {
    this.inputMetadata = describe(model, "inputs", overrides);
    this.outputMetadata = describe(model, "outputs", overrides);
    this.inputNames = model.inputs.map(({ name }) => name);
    this.outputNames = model.outputs.map(({ name }) => name);
    this.hasOverrides = overrides.size > 0;
    this.runner = () => runner;
  }

  static async create(file: unknown, ...rest: readonly unknown[]): Promise<Session> {
    const [source, options] = createArguments(file, ...rest);
    const [settings, overrides] = [loadOptionsOf(source, options), overridesIn(options)];
    const device = await deviceFor(options, settings.worker);
    const model = await loadModel(source, { ...settings, ...device } as WorkerLoadOptions);
    try {
      const runner =
        model.device === "webgpu" && !settings.worker
          ? new GpuRunner(model as GpuModel, options.preferredOutputLocation)
          : new CachingRunner(model, settings, options.preferredOutputLocation);
      return new Session(model, runner, overrides);
    } catch (error) {
      model.dispose();
      throw error;
    }
  }

  async run(given: unknown, second?: unknown, third?: unknown): Promise<InferenceSession.ReturnType> {
    const feeds = feedsIn(given, this.inputNames);
    const fetches = runArguments(this.outputNames, second, third);
    if (this.hasOverrides) for (const [i, feed] of feeds.entries()) checkOverridden(this.inputMetadata[i], feed);
    for (const feed of feeds) if (isOnDevice(feed) && !this.openRunner().readsInPlace(feed)) await feed.getData();
    const run = this.openRunner().run(feeds, fetches);
    this.running.add(run);
    const outputs = await run.finally(() => this.running.delete(run));
    await endLongTurn();
    return fetches ? fetched(outputs, fetches) : outputs;
  }

  async release(): Promise<void> {
    const runner = this.runner?.();
    this.runner = undefined;
    await Promise.allSettled(this.running);
    await runner?.release();
  }

  startProfiling(): void {}

  endProfiling(): void {}

  private openRunner(): Runner {
    if (this.runner) return this.runner();
    throw new KernletError("Disposed", "the session has been released");
  }
}
