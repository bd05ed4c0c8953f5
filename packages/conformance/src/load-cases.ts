import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readNpy } from "@kernlet/npy";
import {
  type DataType,
  elementCount,
  isDataType,
  quote,
  type Shape,
  type Tensor,
  tensor,
  tensorFromBytes,
  unpackNibbles,
} from "@kernlet/tensor-types";
import type { Case, Expected, ExpectedMaps } from "./case.ts";

type TensorRecord = Pick<Expected, "name"> &
  Partial<Pick<Expected, "atol" | "rtol" | "meanAtol">> &
  (
    | { readonly file: string }
    | { readonly shape: Shape; readonly strings: string[] }
    | { readonly shape: Shape; readonly dtype: string; readonly data: string }
  );

interface MapsRecord extends Pick<Expected, "name" | "atol" | "rtol"> {
  readonly values: readonly Readonly<Record<string, number>>[];
}

interface CaseRecord {
  readonly signature?: string;
  readonly why?: string;
  readonly runs: readonly {
    readonly inputs: TensorRecord[];
    readonly outputs?: TensorRecord[];
    readonly maps?: MapsRecord[];
  }[];
}

type Filter = (name: string) => boolean;

function fromBase64(text: string): Uint8Array {
  return new Uint8Array(Buffer.from(text, "base64"));
}

function dataTypeOf(name: string): DataType | undefined {
  return [name, name.replace("float8e", "float8_e")].find(isDataType);
}

function readTensor(record: TensorRecord, folder: string): Tensor {
  if ("file" in record) return readNpy(readFileSync(join(folder, record.file)));
  if ("strings" in record) return tensor("string", record.shape, record.strings);
  const { shape } = record;
  const [dtype, bytes] = [dataTypeOf(record.dtype) as DataType, fromBase64(record.data)];
  // ONNX's own tests pack 4-bit integers.
  const isPacked = (dtype === "int4" || dtype === "uint4") && bytes.length < elementCount(shape);
  return isPacked
    ? tensor(dtype, shape, unpackNibbles(dtype, bytes, elementCount(shape)))
    : tensorFromBytes({ dtype, shape }, bytes);
}

function readMaps({ values, ...rest }: MapsRecord): ExpectedMaps {
  const keys = Object.keys(values[0]);
  const cells = values.flatMap((map) => keys.map((key) => map[key]));
  return { ...rest, keys, tensor: tensor("float32", [values.length, keys.length], cells) };
}

/** Whether a record is a tensor of a type that Kernlet has. ONNX's own tests also hold sequences and exotic floats. */
function isPlain(record: TensorRecord): boolean {
  return "dtype" in record ? dataTypeOf(record.dtype) !== undefined : "file" in record || "strings" in record;
}

function toCase(name: string, model: Uint8Array, { signature, why, runs }: CaseRecord, folder: string): Case {
  if (why === undefined && !runs.some(({ outputs }) => outputs?.length)) throw new Error("it records no output");
  if (!runs.every(({ inputs, outputs = [] }) => [...inputs, ...outputs].every(isPlain))) {
    return { name, model, isExotic: true, runs: [] };
  }
  return {
    name,
    model,
    signature,
    why,
    runs: runs.map(({ inputs, outputs = [], maps }) => ({
      ...(maps && { maps: maps.map(readMaps) }),
      inputs: inputs.map((input) => ({ name: input.name, tensor: readTensor(input, folder) })),
      outputs: outputs.map((output) => ({
        name: output.name,
        tensor: readTensor(output, folder),
        atol: output.atol ?? 0,
        rtol: output.rtol ?? 0,
        meanAtol: output.meanAtol,
      })),
    })),
  };
}

function readingAt<T>(place: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw new Error(`cannot read the case at ${quote(place)}: ${(cause as Error).message}`, { cause });
  }
}

function* operatorCases(file: string, wanted: Filter): Generator<Case> {
  for (const [index, line] of readFileSync(file, "utf8").split("\n").entries()) {
    if (!line.trim()) continue;
    const found = readingAt(`${file}:${index + 1}`, () => {
      const record: CaseRecord & { name: string; model: string } = JSON.parse(line);
      return wanted(record.name) && toCase(record.name, fromBase64(record.model), record, dirname(file));
    });
    if (found) yield found;
  }
}

function modelCase(name: string, folder: string): Case {
  return readingAt(folder, () => {
    const record: CaseRecord = JSON.parse(readFileSync(join(folder, "case.json"), "utf8"));
    const onnx = join(folder, "model.onnx");
    return toCase(name, readFileSync(existsSync(onnx) ? onnx : join(folder, "model.tflite")), record, folder);
  });
}

/**
 * Reads, one at a time, the cases at or below `path`: each line of a `.jsonl` file, and each folder with a
 * `case.json`, which is named after the folder.
 */
export function* loadCases(path: string, wanted: Filter = () => true): Generator<Case> {
  if (!existsSync(path)) throw new Error(`${quote(path)} does not exist`);
  if (!statSync(path).isDirectory()) {
    if (path.endsWith(".jsonl")) yield* operatorCases(path, wanted);
  } else if (existsSync(join(path, "case.json"))) {
    const name = basename(resolve(path));
    if (wanted(name)) yield modelCase(name, path);
  } else {
    for (const entry of readdirSync(path).sort()) yield* loadCases(join(path, entry), wanted);
  }
}
