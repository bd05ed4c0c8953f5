import { KernletError } from "@kernlet/tensor-types";
import type { Bytes } from "./bytes.ts";

/** The formats that Kernlet reads. */
export type FileFormat = "tflite" | "onnx";

/** How much of a file's start says what it is. */
export const HEAD_BYTES = 256;

const NAMES = { tflite: "a .tflite", onnx: "an ONNX" };
const NO_GRAPH = "weights with no graph: export the model to ONNX";

/** What people load in place of a model, by its first bytes as Latin-1 text. */
const MISTAKES: readonly (readonly [what: string, start: RegExp])[] = [
  ["empty", /^$/],
  ["a Git LFS pointer: fetch the real file with `git lfs pull`", /^version https:\/\/git-lfs/],
  ["an HTML or XML page: check the address that it came from", /^(\xef\xbb\xbf)?\s*<[!?a-z]/i],
  ["JSON text", /^(\xef\xbb\xbf)?\s*\{\s*"/],
  ["in ONNX Runtime's .ort format: load the .onnx file that it was made from", /^.\0{3}ORTM/s],
  [`safetensors, ${NO_GRAPH}`, /^.{4}\0{4}\{"/s],
  [`GGUF, ${NO_GRAPH}`, /^GGUF/],
  ["a PyTorch checkpoint or another pickle: export the model to ONNX", /^PK.*(\.pkl|\/data\/)|^\x80[\cB-\cE][^\0]/s],
  ["a zip archive: unpack it first", /^PK[\cC\cE][\cD\cF]/],
  // The padding puts the models inside at aligned places.
  ["a MediaPipe .task bundle: open it with loadBundle, or unzip it and load the .tflite files inside", /^\0\0PK\cC\cD/],
  ["compressed with gzip: unpack it first", /^.\x8b\cH/],
];

/** The tags of the fields of ONNX's `ModelProto`: a field's number times 8, plus 0 for a varint or 2 for a length. */
const MODEL_TAGS = [8, 18, 26, 34, 40, 50, 58, 66, 114, 162, 202, 210];

/** ONNX has no identifier, and its fields may come in any order. So all in the head must be sound, and one its own. */
function startsLikeOnnx(head: Uint8Array): boolean {
  let [at, isKnown] = [0, false];
  const varint = (): number => {
    let value = 0;
    for (let unit = 1; at < head.length; unit *= 128) {
      value += (head[at] & 127) * unit;
      if (head[at++] < 128) break;
    }
    return value;
  };
  while (at < head.length) {
    const tag = varint();
    const wire = tag % 8;
    if (tag < 8 || ![0, 1, 2, 5].includes(wire)) return false;
    isKnown ||= MODEL_TAGS.includes(tag);
    const length = wire === 1 ? 8 : wire === 5 ? 4 : varint();
    if (wire !== 0) at += length;
  }
  return isKnown;
}

/**
 * Says by a file's first bytes which of the `accepted` formats it has.
 * @throws `InvalidModel`, saying what the file seems to be instead.
 */
export function identify(file: Bytes, accepted: readonly FileFormat[] = ["tflite", "onnx"]): FileFormat {
  const head = file.subarray(0, Math.min(HEAD_BYTES, file.length));
  const text = String.fromCharCode(...head);
  const mistake = MISTAKES.find(([, start]) => start.test(text))?.[0];
  const format = text.startsWith("TFL3", 4) ? "tflite" : !mistake && startsLikeOnnx(head) && "onnx";
  if (format && accepted.includes(format)) return format;
  const lacks = accepted.map((own) => (own === "tflite" ? 'the identifier "TFL3"' : "ONNX's fields")).join(" and ");
  const unknown =
    head.length < 8 ? "truncated: it is too short for a header" : `damaged or of another format: it lacks ${lacks}`;
  const what = format ? `${NAMES[format]} model` : (mistake ?? unknown);
  const expected = accepted.map((own) => NAMES[own]).join(" or ");
  throw new KernletError("InvalidModel", `expected ${expected} model, but the file is ${what}`);
}
