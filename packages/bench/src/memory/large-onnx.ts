import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { bytesOf } from "@kernlet/tensor-types";
import { weights } from "../generated/noise.ts";

/** A stack of dense layers of one width. */
export interface Stack {
  readonly layers: number;
  readonly width: number;
  /** The rows of its input, or -1 for any number. */
  readonly rows: number;
  readonly isExternal: boolean;
}

/** A protocol buffer in pieces, so that the weights are never joined. */
type Pieces = readonly Uint8Array[];

const FLOAT32 = 1;
const OPSET = 17;

function varint(value: number): number[] {
  return value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))];
}

function field(number: number, ...content: readonly (Pieces | string | number)[]): Pieces {
  if (typeof content[0] === "number") return [Uint8Array.of(...varint(8 * number), ...varint(content[0]))];
  const pieces = content.flatMap((part) => (typeof part === "object" ? part : Buffer.from(String(part))));
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  return [Uint8Array.of(...varint(8 * number + 2), ...varint(length)), ...pieces];
}

/** Writes `model.onnx`, and perhaps `model.onnx_data`, into an empty folder. Its input is `x0`. */
export function writeStack(folder: string, { layers, width, rows, isExternal }: Stack): string {
  const data = bytesOf(weights([width, width], 0));
  const entry = (key: string, value: unknown): Pieces => field(13, field(1, key), field(2, String(value)));
  const stored = (layer: number): Pieces[] =>
    isExternal
      ? [
          entry("location", "model.onnx_data"),
          entry("offset", layer * data.length),
          entry("length", data.length),
          field(14, 1),
        ]
      : [field(9, [data])];
  const shape = field(2, field(1, rows < 0 ? field(2, "rows") : field(1, rows)), field(1, field(1, width)));
  const port = (name: string): Pieces[] => [field(1, name), field(2, field(1, field(1, FLOAT32), shape))];
  const parts = Array.from({ length: layers }, (_, i) => [
    field(1, field(1, `x${i}`), field(1, `w${i}`), field(2, `y${i}`), field(4, "MatMul")),
    field(1, field(1, `y${i}`), field(2, `x${i + 1}`), field(4, "Relu")),
    field(5, field(1, width), field(1, width), field(2, FLOAT32), field(8, `w${i}`), ...stored(i)),
  ]);
  const graph = field(7, ...parts.flat(), field(11, ...port("x0")), field(12, ...port(`x${layers}`)));
  const path = join(folder, "model.onnx");
  for (const piece of [field(1, 8), graph, field(8, field(2, OPSET))].flat()) appendFileSync(path, piece);
  if (isExternal) for (let i = 0; i < layers; i++) appendFileSync(`${path}_data`, data);
  return path;
}
