import type { Model, Signature, Stream } from "@kernlet/runtime";
import { KernletError } from "@kernlet/tensor-types";

const EMPTY_MODULE = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
/** A type section with one function type, which gives a vector. */
const VECTOR_TYPE = [1, 5, 1, 0x60, 0, 1, 0x7b];

function explain(cause: unknown): string {
  if (typeof WebAssembly === "undefined") return "this host has no WebAssembly, or has it turned off";
  return /\bCSP\b|Content.Security.Policy/i.test(String(cause))
    ? "the content security policy forbids WebAssembly: add 'wasm-unsafe-eval' to its script-src"
    : "this host does not let WebAssembly be compiled here: compile the model ahead of time with `kernlet compile`";
}

/** @throws `CompileRefused`, with the remedy, if the host would not compile kernels at this moment. */
export function checkHostCompiles(): void {
  try {
    new WebAssembly.Module(new Uint8Array(EMPTY_MODULE));
  } catch (cause) {
    throw new KernletError("CompileRefused", explain(cause), { cause });
  }
  if (!WebAssembly.validate(Uint8Array.of(...EMPTY_MODULE, ...VECTOR_TYPE))) {
    throw new KernletError("CompileRefused", "this host lacks WebAssembly SIMD: it needs a newer browser or CPU");
  }
}

function explaining<Args extends unknown[], Result>(call: (...args: Args) => Result): (...args: Args) => Result {
  return (...args) => {
    try {
      return call(...args);
    } catch (error) {
      if (!(error instanceof KernletError)) checkHostCompiles();
      throw error;
    }
  };
}

function explainIn(stream: Stream): Stream {
  for (const signature of [stream, ...Object.values(stream.signatures)] as Signature[]) {
    const runSync = explaining(signature.runSync as (...args: unknown[]) => never);
    signature.runSync = runSync;
    signature.run = async (...args: unknown[]) => runSync(...args);
    signature.profile = explaining(signature.profile);
  }
  return stream;
}

/** For a model that compiles in its runs: workerd lets it load at start-up, and refuses only once a request has come. */
export function explainRefusalsInRuns(model: Model): void {
  const { stream } = model;
  explainIn(model);
  model.stream = () => explainIn(stream());
}
