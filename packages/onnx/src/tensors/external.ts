import { quote } from "@kernlet/tensor-types";
import { damaged } from "../errors.ts";
import { ENTRY, TENSOR } from "../format/fields.ts";
import type { Bytes, Stored } from "../format/file.ts";
import type { Message } from "../format/message.ts";

/** Gives the file that a model names for its weights. */
export type FindExternal = (location: string) => Bytes;

/** The data of a tensor that lies in another file. */
export function externalBytes(message: Message, find: FindExternal): Stored {
  const entries = new Map(
    message.messages(TENSOR.external).map((entry) => [entry.string(ENTRY.key), entry.string(ENTRY.value)]),
  );
  const location = entries.get("location") ?? "";
  const file = find(location);
  const start = Number(entries.get("offset") ?? 0);
  const length = Number(entries.get("length") ?? file.length - start);
  if (![start, length].every((x) => Number.isSafeInteger(x) && x >= 0) || start + length > file.length) {
    throw damaged(`${length} bytes at ${start} do not lie within the ${file.length} of ${quote(location)}`);
  }
  return { length, read: () => file.subarray(start, start + length) };
}
