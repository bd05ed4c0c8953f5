const MOST_BYTES = 10e6;
const REMEDY = "Save it as plain text with one label on each line";

/** Notepad's "Unicode" is UTF-16 with a byte order mark, and its "ANSI" is seldom valid UTF-8. */
function decode(bytes: Uint8Array): string {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

/** What people give in place of a plain list. */
function mistakeIn(name: string, text: string): string | undefined {
  if (text.includes("\0")) return "not text";
  if (text.startsWith("{\\rtf")) return "rich text";
  if (/^\s*<(!doctype|html)/i.test(text)) return "a web page";
  if (/\.ya?ml$/i.test(name)) return "YAML";
  return isJson(text) ? "JSON" : undefined;
}

/** Reads a label from each line. A blank line before the last label keeps its place, since that is a class's number. */
export async function readLabels(name: string, file: Blob): Promise<string[]> {
  if (file.size > MOST_BYTES) throw new Error(`it is over ${MOST_BYTES / 1e6} MB, which is too much for labels`);
  const text = decode(new Uint8Array(await file.arrayBuffer())).trimEnd();
  if (!text) throw new Error("it is empty");
  const mistake = mistakeIn(name, text);
  if (mistake) throw new Error(`it is ${mistake}. ${REMEDY}`);
  return text.split(/\r\n?|\n/).map((line) => line.trim());
}
