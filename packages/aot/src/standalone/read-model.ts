import type { CompiledModel } from "@kernlet/runtime";
import { type DataType, KernletError, typeInfo } from "@kernlet/tensor-types";
import { FORMAT_VERSION, HEADER_BYTES, ID_SECTION, MAGIC, type Span, type Stored } from "./format.ts";
import { fromFormat1 } from "./migrate.ts";

/** Finds a host function by its name. */
export type FindHost = (name: string) => unknown;

/** What `model.bin` holds. */
export interface Contents {
  readonly model: CompiledModel;
  /** The members that a loaded model has beside the runtime's. */
  readonly about: { readonly metadata?: unknown };
}

function invalid(problem: string): KernletError {
  return new KernletError("InvalidModel", `model.bin ${problem}`);
}

/** Reads `model.bin`. The result shares its memory. */
export function readModel(file: Uint8Array, code: WebAssembly.Module, findHost?: FindHost): Contents {
  const [magic, version, length] =
    file.length < HEADER_BYTES ? [] : new Uint32Array(new Uint8Array(file.subarray(0, HEADER_BYTES)).buffer);
  if (magic !== MAGIC) throw invalid("is not the output of kernlet compile");
  if (version < 1 || version > FORMAT_VERSION) {
    throw invalid(`has format ${version}, and this model.mjs reads 1 to ${FORMAT_VERSION}`);
  }
  const bytesAt = ([start, end]: Span, origin = HEADER_BYTES + length): Uint8Array => {
    if (origin + end > file.length) throw invalid("is cut short");
    return file.subarray(origin + start, origin + end);
  };
  const revive = (_: string, item: Stored | null): unknown => {
    switch (item?.$) {
      case "code":
        return code;
      case "constant": {
        const bytes = bytesAt(item.span);
        return { byteLength: bytes.length, write: (target: Uint8Array) => target.set(bytes) };
      }
      case "data":
        return new (typeInfo(item.dtype as DataType).array)(new Uint8Array(bytesAt(item.span)).buffer);
      case "host":
        return findHost?.(item.name);
      case "number":
        return Number(item.text);
      default:
        return item;
    }
  };
  const decoder = new TextDecoder();
  const { id, model, about } = JSON.parse(decoder.decode(bytesAt([0, length], HEADER_BYTES)), revive);
  if (id !== decoder.decode(WebAssembly.Module.customSections(code, ID_SECTION)[0])) {
    throw invalid("and model.wasm come from different runs of kernlet compile");
  }
  return { model: version === 1 ? fromFormat1(model) : model, about };
}
