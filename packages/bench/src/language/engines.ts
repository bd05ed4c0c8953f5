import { type Tensor, tensor, zeros } from "@kernlet/tensor-types";
import { type GpuModel, type Input, loadModel, type Model, type ResidentTensor } from "kernlet";
import type * as Ort from "onnxruntime-web";
import { configure, fromOrt, type Provider, toOrt } from "../runtimes/onnxruntime.ts";

/** The tokens that an encoder reads, and those of a decoder's prompt. */
export const [ENCODED, PROMPT] = [128, 64];

const PAST = "past_key_values";
const PRESENT = "present";

/** What a model has made of some tokens. */
export interface Reading {
  /** The first output. */
  readonly result: Tensor;
  /** Reads more tokens after those. */
  next(count: number): Promise<Reading>;
  dispose(): void;
}

/** Reads the first tokens of a made-up text. */
export type Reader = (count: number) => Promise<Reading>;

/** A model's inputs and outputs. */
export type Ports = Pick<Model, "inputs" | "outputs">;

export function hasCaches({ inputs }: Ports): boolean {
  return inputs.some(({ name }) => name.startsWith(PAST));
}

/** The outputs that go in again with the next tokens. */
export function cacheNames({ outputs }: Ports): string[] {
  return outputs.map(({ name }) => name).filter((name) => name.startsWith(PRESENT));
}

/** Every input but the caches that earlier tokens have left. */
function feedsOf({ inputs }: Ports, past: number, count: number): [name: string, tensor: Tensor][] {
  const row = (length: number, value: (i: number) => number): Tensor =>
    tensor(
      "int64",
      [1, length],
      Array.from({ length }, (_, i) => value(i)),
    );
  return inputs.flatMap(({ name, dtype, shape }): [string, Tensor][] => {
    if (name.startsWith(PAST)) return past ? [] : [[name, zeros(dtype, shape.with(0, 1).with(2, 0))]];
    if (name === "attention_mask") return [[name, row(past + count, () => 1)]];
    if (name === "position_ids") return [[name, row(count, (i) => past + i)]];
    return [[name, row(count, (i) => (name === "input_ids" ? 1000 + ((37 * (past + i)) % 20000) : 0))]];
  });
}

function asPast<T>(outputs: Readonly<Record<string, T>>): [name: string, cache: T][] {
  const caches = Object.entries(outputs).filter(([name]) => name.startsWith(PRESENT));
  return caches.map(([name, cache]) => [name.replace(PRESENT, PAST), cache]);
}

/** Reads with a model of Kernlet's, and keeps its caches in its memory. */
export function readerOf(model: Model | GpuModel): Reader {
  const keep = cacheNames(model);
  const read = async (past: number, count: number, given: [string, Input][]): Promise<Reading> => {
    const inputs = Object.fromEntries([...feedsOf(model, past, count), ...given]);
    const outputs = model.device === "webgpu" ? await model.run(inputs, { keep }) : model.runSync(inputs, { keep });
    const caches = asPast(outputs as Readonly<Record<string, ResidentTensor>>);
    return {
      result: outputs[model.outputs[0].name] as unknown as Tensor,
      next: (more) => read(past + count, more, caches),
      dispose() {
        for (const [, cache] of caches) cache.dispose();
      },
    };
  };
  return (count) => read(0, count, []);
}

/** Loads a model by its path, for {@link readerOf}. */
export async function readerInKernlet(
  path: string,
  threads: number,
  device: Model["device"] = "wasm",
): Promise<[Reader, Model]> {
  const model = await loadModel(path, { device, threads });
  return [readerOf(model), model];
}

/** Reads with ONNX Runtime, whose caches come out and go in again, as transformers.js has them. */
export function peerReaderOf(ort: typeof Ort, session: Ort.InferenceSession, ports: Ports): Reader {
  const read = async (past: number, count: number, given: [string, Ort.Tensor][]): Promise<Reading> => {
    const feeds = feedsOf(ports, past, count).map(([name, input]) => [name, toOrt(ort, input)]);
    const outputs = await session.run(Object.fromEntries([...feeds, ...given]));
    const caches = asPast(outputs);
    return {
      result: fromOrt(outputs[session.outputNames[0]]),
      next: (more) => read(past + count, more, caches),
      dispose() {
        for (const [, cache] of caches) if (cache.location === "gpu-buffer") cache.dispose();
      },
    };
  };
  return (count) => read(0, count, []);
}

/** Loads a model by its path in ONNX Runtime. */
export async function readerInPeer(
  ort: typeof Ort,
  path: string,
  ports: Ports,
  provider: Provider = "wasm",
  threads = 1,
): Promise<[Reader, Ort.InferenceSession]> {
  const session = await ort.InferenceSession.create(path, configure(ort, provider, threads));
  return [peerReaderOf(ort, session, ports), session];
}
