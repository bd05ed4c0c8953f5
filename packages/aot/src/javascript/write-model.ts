import { createHash } from "node:crypto";
import type { Metadata } from "@kernlet/graph";
import type { CompiledModel, Constant } from "@kernlet/runtime";
import type { Tensor } from "@kernlet/tensor-types";
import { constantOf } from "../constants.ts";
import { fileOf, type Piece, streamed } from "../files.ts";
import { FORMAT_VERSION, HEADER_BYTES, ID_SECTION, MAGIC, type Span, type Stored } from "../standalone/format.ts";

/** A compiled model as its two files. */
export interface StoredModel {
  readonly wasm: Iterable<Uint8Array>;
  readonly bin: Iterable<Uint8Array>;
  readonly callsHost: boolean;
}

/** A WebAssembly custom section, short enough for its lengths to take one byte each. */
function customSection(name: string, content: string): Buffer {
  return Buffer.concat([Buffer.of(0, 1 + name.length + content.length, name.length), Buffer.from(name + content)]);
}

function* packed(constants: readonly Constant[]): Generator<Uint8Array> {
  for (const constant of constants) {
    const bytes = new Uint8Array(constant.byteLength);
    constant.write(bytes);
    yield bytes;
  }
}

/** @param code The one module that holds the kernels of all of the model's programs. */
export function writeModel(model: CompiledModel, code: Uint8Array, metadata?: Metadata): StoredModel {
  const constants: Constant[] = [];
  const spans = new Map<object, Span>();
  let [end, callsHost] = [0, false];
  const spanOf = (owner: object, constant: Constant): Span => {
    if (!spans.has(owner)) {
      constants.push(constant);
      spans.set(owner, [end, end + constant.byteLength]);
      end += constant.byteLength;
    }
    return spans.get(owner) as Span;
  };
  function replace(this: Record<string, unknown>, key: string, item: unknown): Stored | unknown {
    if (key === "code" && this.kind === "kernels") return { $: "code" };
    if (key === "constants" && this.kind === "kernels") {
      return (item as Constant[]).map((constant) => ({ $: "constant", span: spanOf(constant, constant) }));
    }
    if (key === "host" && this.kind === "host") {
      callsHost = true;
      return { $: "host", name: (item as { name: string }).name };
    }
    const own = this[key];
    if (ArrayBuffer.isView(own)) {
      return { $: "data", dtype: this.dtype, span: spanOf(own, constantOf(this as unknown as Tensor)) };
    }
    return typeof item === "number" && !Number.isFinite(item) ? { $: "number", text: `${item}` } : item;
  }

  const text = JSON.stringify(model, replace);
  const id = createHash("sha256").update(code).update(text).digest("hex");
  const json = Buffer.from(`{"id":"${id}","model":${text},"about":${JSON.stringify({ metadata }, replace)}}`);
  const header = new Uint8Array(Uint32Array.of(MAGIC, FORMAT_VERSION, json.length).buffer, 0, HEADER_BYTES);
  const bin = streamed(function* (): Generator<Piece> {
    yield* [header, json];
    yield* packed(constants);
  });
  return { wasm: fileOf(code, customSection(ID_SECTION, id)), bin, callsHost };
}
