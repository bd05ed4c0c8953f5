import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { bytesOf, type DataType, quote, type Shape, type Tensor, tensorFromBytes } from "@kernlet/tensor-types";
import type { Runtime } from "../runtimes/session.ts";
import { thenIdle } from "./idle.ts";
import { startJsonProcess } from "./json-process.ts";

const SCRIPT = fileURLToPath(new URL("../native/litert.py", import.meta.url));
const PRINT_VERSION = "from importlib.metadata import version; print(version('ai-edge-litert'))";
const REMEDY =
  "run `python3 -m venv FOLDER && FOLDER/bin/pip install ai-edge-litert`, and pass --python FOLDER/bin/python";

/** A tensor with its bytes in Base64. */
interface Encoded {
  readonly dtype: DataType;
  readonly shape: Shape;
  readonly data: string;
}

function base64(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString("base64");
}

function encode(tensor: Tensor): Encoded {
  return { dtype: tensor.dtype, shape: tensor.shape, data: base64(bytesOf(tensor)) };
}

function decode({ dtype, shape, data }: Encoded): Tensor {
  return tensorFromBytes({ dtype, shape }, Buffer.from(data, "base64"));
}

function versionIn(python: string): string {
  const { status, stdout, error } = spawnSync(python, ["-c", PRINT_VERSION], { encoding: "utf8" });
  if (status === 0) return stdout.trim();
  throw new Error(`${quote(python)} ${error ? "cannot be started" : "lacks ai-edge-litert"}: ${REMEDY}`);
}

/**
 * Google's native LiteRT, with each model in a process of that Python.
 * @throws with the remedy, if no Python is named or it lacks the package.
 */
export function liteRtInPython(python: string | undefined): Runtime {
  if (!python) throw new Error(`the native peer for .tflite models is ai-edge-litert: ${REMEDY}`);
  const label = `ai-edge-litert ${versionIn(python)}`;
  return async (model, threads) => {
    const { ask, close } = startJsonProcess(python, [SCRIPT]);
    return {
      label,
      threads,
      outputNames: await ask<string[]>("load", base64(model), threads),
      run: async (inputs) => (await ask<Encoded[]>("run", inputs.map(encode))).map(decode),
      slicer(inputs) {
        const encoded = inputs.map(encode);
        return thenIdle(
          (durationMs) => ask<number>("fastest_run", encoded, durationMs),
          () => ask<number>("cpu_ms"),
        );
      },
      dispose: close,
    };
  };
}
