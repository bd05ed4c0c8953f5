import { strToU8, zipSync } from "fflate";
import { buildModel, byte, type Fields, float, ints, type ModelSpec, serialize } from "./build-model.ts";

export interface AboutSpec {
  name?: string;
  description?: string;
  /** The table's number in the `ContentProperties` union, then its fields. */
  content?: readonly [number, ...Fields];
  /** Each table's number in the `ProcessUnitOptions` union, then its fields. */
  units?: readonly (readonly [number, ...Fields])[];
  /** Each file's `AssociatedFileType`, or that and its locale, by name. */
  files?: Record<string, number | readonly [number, string]>;
}

export const image = [2, byte(1)] as const;
export const boxes = (type: number, order?: number[], inPixels = false) =>
  [3, ints(order), byte(type), inPixels] as const;
export const audio = (rate: number, channels = 1) => [4, rate, channels] as const;
export const normalize = (mean: number[], std: number[]) =>
  [1, Float32Array.from(mean), Float32Array.from(std)] as const;
export const threshold = (score: number) => [3, float(score)] as const;
export const calibration = (transform: number, defaultScore = 0) => [2, byte(transform), float(defaultScore)] as const;
export const fileList = (files: AboutSpec["files"] = {}) => ({
  tables: Object.entries(files).map(([name, kind]) =>
    typeof kind === "number" ? [name, undefined, byte(kind)] : [name, undefined, byte(kind[0]), kind[1]],
  ),
});

/** Writes a `TFLITE_METADATA` block. */
export function buildMetadata(inputs: AboutSpec[], outputs: AboutSpec[]): Uint8Array {
  const union = ([type, ...table]: readonly [number, ...Fields]): Fields => [byte(type), { table }];
  const side = (tensors: AboutSpec[]) => ({
    tables: tensors.map(({ name, description, content, units = [], files }) => [
      name,
      description,
      undefined,
      content && { table: union(content) },
      { tables: units.map(union) },
      undefined,
      fileList(files),
    ]),
  });
  const subgraphs = { tables: [[undefined, undefined, side(inputs), side(outputs)]] };
  return serialize(["Example", "An example model.", "v1", subgraphs, "Kernlet", "Apache-2.0"], "M001");
}

/** Writes a zip archive. Level 0 stores its files. */
export function zip(files: Record<string, string | Uint8Array>, level: 0 | 6 = 6): Uint8Array {
  return zipSync(
    Object.fromEntries(
      Object.entries(files).map(([name, text]) => [name, typeof text === "string" ? strToU8(text) : text]),
    ),
    { level },
  );
}

/** Writes a `.tflite` file with a metadata block, and an archive after it. */
export function withMetadata(model: ModelSpec, block: Uint8Array, archive: Uint8Array = new Uint8Array()): Uint8Array {
  return new Uint8Array(Buffer.concat([buildModel({ ...model, metadata: { TFLITE_METADATA: block } }), archive]));
}

/** A classifier whose scores are the mean red, green and blue of a 4 by 4 image, from 0 to 1. */
export function colorClassifier(extras: Partial<ModelSpec> = {}): Uint8Array {
  const tensors = [
    { name: "photo", shape: [1, 4, 4, 3] },
    { type: "int32", shape: [2], data: Int32Array.of(1, 2) },
    { name: "scores", shape: [1, 3] },
  ] as const;
  return withMetadata(
    {
      subgraphs: [{ tensors, operators: [{ name: "MEAN", inputs: [0, 1], outputs: [2] }], inputs: [0], outputs: [2] }],
      ...extras,
    },
    buildMetadata([{ content: image, units: [normalize([0], [255])] }], [{ files: { "labels.txt": 2 } }]),
    zip({ "labels.txt": "red\ngreen\nblue\n" }),
  );
}
