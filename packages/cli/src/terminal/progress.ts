import type { Terminal } from "./report.ts";

const WIDTH = 24;
const ERASE_LINE = "\r\x1b[K";

/** Shows a bar while `work` is done, where someone is watching, and erases it so that results can be printed. */
export async function withProgress<T>(
  terminal: Terminal,
  done: number,
  total: number,
  work: () => Promise<T>,
): Promise<T> {
  if (!terminal.interactive || total < 2) return work();
  terminal.error(`[${"#".repeat(Math.floor((WIDTH * done) / total)).padEnd(WIDTH, "-")}] ${done}/${total}`);
  try {
    return await work();
  } finally {
    terminal.error(ERASE_LINE);
  }
}
