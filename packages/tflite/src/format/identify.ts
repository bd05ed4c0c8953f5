import { KernletError } from "@kernlet/tensor-types";

/** What people load in place of a model, by its first bytes in hexadecimal or as text. */
const MISTAKES: readonly (readonly [what: string, form: "hex" | "text", start: RegExp])[] = [
  ["empty", "hex", /^$/],
  ["a Git LFS pointer: fetch the real file with `git lfs pull`", "text", /^version https:\/\/git-lfs/],
  ["an HTML or XML page: check the address that it came from", "text", /^\s*<[!?a-z]/i],
  ["JSON text", "text", /^\s*\{\s*"/],
  ["a zip archive: unpack it first", "hex", /^504b0[35]0[46]/],
  // The padding puts the models inside at aligned places.
  ["a MediaPipe .task bundle: unzip it, and load the .tflite files inside", "hex", /^0000504b0304/],
  ["compressed with gzip: unpack it first", "hex", /^1f8b08/],
  // A protocol buffer whose first field is a small version number, followed by another field of ModelProto.
  ["an ONNX model: convert it to TensorFlow Lite first", "hex", /^08[01].(12|1a|22|28|32|3a|42)/],
  ["truncated: it is too short for a header", "hex", /^.{0,14}$/],
];

/** Checks that `bytes` start like a `.tflite` file, and otherwise says what they seem to be. */
export function checkIdentifier(bytes: Uint8Array): void {
  if (String.fromCharCode(...bytes.subarray(4, 8)) === "TFL3") return;
  const head = bytes.slice(0, 256);
  const forms = {
    hex: Array.from(head, (byte) => byte.toString(16).padStart(2, "0")).join(""),
    text: new TextDecoder().decode(head),
  };
  const mistake = MISTAKES.find(([, form, start]) => start.test(forms[form]));
  const what = mistake?.[0] ?? 'damaged or of another format: it lacks the identifier "TFL3"';
  throw new KernletError("InvalidModel", `expected a .tflite model, but the file is ${what}`);
}
