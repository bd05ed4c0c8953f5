import { bytesOf, checkTensor, KernletError, type Tensor, zeros } from "@kernlet/tensor-types";
import { writeHeader } from "./header.ts";
import { TYPE_CODES } from "./type-codes.ts";

interface Elements {
  readonly descr: string;
  readonly body: Uint8Array;
}

function encodeStrings(strings: readonly string[]): Elements {
  const lossy = strings.findIndex((text) => text.endsWith("\0"));
  if (lossy >= 0) throw new KernletError("InvalidValue", `string ${lossy} ends in U+0000, which .npy reads as padding`);
  const rows = strings.map((text) => Array.from(text, (character) => character.codePointAt(0) as number));
  const width = rows.reduce((widest, row) => Math.max(widest, row.length), 1);
  const codePoints = zeros("uint32", [rows.length, width]);
  for (const [index, row] of rows.entries()) codePoints.data.set(row, index * width);
  return { descr: `<U${width}`, body: bytesOf(codePoints) };
}

function encode(tensor: Tensor): Elements {
  if (tensor.dtype === "string") return encodeStrings(tensor.data);
  const { dtype } = tensor;
  const code = TYPE_CODES[dtype === "int4" ? "int8" : dtype === "uint4" ? "uint8" : dtype];
  if (!code) throw new KernletError("InvalidType", `.npy has no ${dtype}; convert the tensor to float32 first`);
  return { descr: (code.endsWith("1") ? "|" : "<") + code, body: bytesOf(tensor) };
}

/**
 * Writes a tensor as a `.npy` file. 4-bit integers become 8-bit ones; the format has no place for quantization.
 * @throws `InvalidType` for bfloat16 and 8-bit floats, `InvalidValue` for a string that ends in U+0000,
 * `InvalidShape` for more than 64 axes, and whatever `checkTensor` throws.
 */
export function writeNpy(tensor: Tensor): Uint8Array {
  const { descr, body } = encode(checkTensor(tensor));
  const header = writeHeader(descr, tensor.shape);
  const file = new Uint8Array(header.length + body.length);
  file.set(header);
  file.set(body, header.length);
  return file;
}
