import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { KernletError, quote } from "@kernlet/tensor-types";
import { type DescribedModel, textInputs } from "kernlet";
import { EXIT, stage } from "../failure.ts";
import type { Prepared } from "./reader.ts";

/** UTF-8 text, without its byte order mark. No text has a zero byte, and UTF-16 has many. */
export function decodeText(bytes: Uint8Array): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes);
  throw new KernletError("InvalidValue", "it is not UTF-8 text; if it is UTF-16 or Windows-1252, save it as UTF-8");
}

/** Whether a command line's files are all texts, for a model that has a tokenizer. */
export function areTexts({ metadata }: DescribedModel, files: readonly string[]): boolean {
  const hasTokenizer = metadata?.inputs.some(({ tokenizer }) => tokenizer) ?? false;
  return hasTokenizer && files.length > 0 && files.every((file) => /\.txt$/i.test(file));
}

/** Reads a text as all of a model's inputs. The first tells what was done. */
export function readText(model: DescribedModel, file: string): Promise<Prepared[]> {
  return stage(EXIT.badInput, quote(file), async () => {
    const { inputs, tokens, unknown, isCut } = textInputs(model, decodeText(await readFile(file)));
    const preprocessing = `${isCut ? "cut to its first " : ""}${tokens.length} tokens, ${unknown} of them unknown`;
    return inputs.map((input, i) => ({ tensors: [input], preprocessing: i === 0 ? preprocessing : undefined }));
  });
}

/** Reads a file with a label on each line. */
export function readLabels(file: string): Promise<string[]> {
  return stage(EXIT.badInput, quote(file), async () => {
    const text = decodeText(await readFile(file)).trimEnd();
    if (!text) throw new KernletError("InvalidValue", "it holds no labels");
    return text.split(/\r\n?|\n/).map((label) => label.trimEnd());
  });
}
