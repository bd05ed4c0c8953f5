import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { KernletError, quote } from "@kernlet/tensor-types";
import { EXIT, stage } from "../failure.ts";

/** UTF-8 text, without its byte order mark. No text has a zero byte, and UTF-16 has many. */
export function decodeText(bytes: Uint8Array): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes);
  throw new KernletError("InvalidValue", "it is not UTF-8 text; if it is UTF-16 or Windows-1252, save it as UTF-8");
}

/** Reads a file with a label on each line. */
export function readLabels(file: string): Promise<string[]> {
  return stage(EXIT.badInput, quote(file), async () => {
    const text = decodeText(await readFile(file)).trimEnd();
    if (!text) throw new KernletError("InvalidValue", "it holds no labels");
    return text.split(/\r\n?|\n/).map((label) => label.trimEnd());
  });
}
