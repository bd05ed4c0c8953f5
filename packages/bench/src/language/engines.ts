import { type Tensor, tensor, zeros } from "@kernlet/tensor-types";
import { type Input, loadModel, type Model, type ResidentTensor } from "kernlet";
import type * as Ort from "onnxruntime-web";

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

type Ports = Pick<Model, "inputs">;

export function hasCaches({ inputs }: Ports): boolean {
  return inputs.some(({ name }) => name.startsWith(PAST));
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

/** Loads a model by its path, and keeps its caches in its memory. */
export async function readerInKernlet(path: string, threads: number): Promise<[Reader, Model]> {
  const model = await loadModel(path, { threads });
  const keep = model.outputs.map(({ name }) => name).filter((name) => name.startsWith(PRESENT));
  const read = async (past: number, count: number, given: [string, Input][]): Promise<Reading> => {
    const outputs = model.runSync(Object.fromEntries([...feedsOf(model, past, count), ...given]), { keep });
    const caches = asPast<ResidentTensor>(outputs);
    return {
      result: outputs[model.outputs[0].name] as unknown as Tensor,
      next: (more) => read(past + count, more, caches),
      dispose() {
        for (const [, cache] of caches) cache.dispose();
      },
    };
  };
  return [(count) => read(0, count, []), model];
}

/** The same in onnxruntime-web on one thread, whose caches come out and go in again, as transformers.js has them. */
export async function readerInPeer(
  ort: typeof Ort,
  path: string,
  ports: Ports,
): Promise<[Reader, Ort.InferenceSession]> {
  ort.env.wasm.numThreads = 1;
  const session = await ort.InferenceSession.create(path, { executionProviders: ["wasm"], logSeverityLevel: 3 });
  const read = async (past: number, count: number, given: [string, Ort.Tensor][]): Promise<Reading> => {
    const feeds = feedsOf(ports, past, count).map(([name, { dtype, data, shape }]) => [
      name,
      new ort.Tensor(dtype as "float32", data as Float32Array, shape),
    ]);
    const outputs = await session.run(Object.fromEntries([...feeds, ...given]));
    const { dims, data } = outputs[session.outputNames[0]];
    return {
      result: { dtype: "float32", shape: dims, data: data as Float32Array },
      next: (more) => read(past + count, more, asPast(outputs)),
      dispose() {},
    };
  };
  return [(count) => read(0, count, []), session];
}
