import { instantiate, type Model, type RuntimeOptions } from "@kernlet/runtime";
import { KernletError } from "@kernlet/tensor-types";
import { type FindHost, readModel } from "./read-model.ts";

type Source = ArrayBuffer | ArrayBufferView | URL | string;

/** The options of a compiled model's `loadModel`. */
export interface StandaloneOptions extends RuntimeOptions {
  readonly wasm?: Source | WebAssembly.Module;
  readonly weights?: Source;
  readonly signal?: AbortSignal;
}

async function read(source: Source, signal?: AbortSignal): Promise<Uint8Array<ArrayBuffer>> {
  if (ArrayBuffer.isView(source))
    return new Uint8Array(source.buffer as ArrayBuffer, source.byteOffset, source.byteLength);
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  // Bundlers do not see this as an import, and so need no setting to leave it out.
  if (/^file:/.test(`${source}`))
    return process.getBuiltinModule("node:fs").promises.readFile(new URL(source), { signal });
  const response = await fetch(source, { signal });
  if (!response.ok) throw new Error(`the server answered HTTP ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/** Loads the model whose files lie beside this module, or those that the options give. */
export async function load(options: StandaloneOptions, findHost?: FindHost): Promise<Model> {
  const { signal, wasm = new URL("./model.wasm", import.meta.url) } = options;
  const { weights = new URL("./model.bin", import.meta.url) } = options;
  const failure =
    (name: string) =>
    (cause: unknown): never => {
      signal?.throwIfAborted();
      if (cause instanceof WebAssembly.CompileError && /\bCSP\b|Content.Security.Policy/i.test(cause.message)) {
        const remedy = "add 'wasm-unsafe-eval' to its script-src";
        throw new KernletError("CompileRefused", `the content security policy forbids WebAssembly: ${remedy}`, {
          cause,
        });
      }
      throw new KernletError("LoadFailed", `cannot load ${name}: ${cause}`, { cause });
    };
  const [code, file] = await Promise.all([
    wasm instanceof WebAssembly.Module
      ? wasm
      : read(wasm, signal).then(WebAssembly.compile).catch(failure("model.wasm")),
    read(weights, signal).catch(failure("model.bin")),
  ]);
  const { model, about } = readModel(file, code, findHost);
  return Object.assign(instantiate(model, options), about);
}
