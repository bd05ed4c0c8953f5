import type { Session } from "../runtimes/session.ts";
import { ENCODED, hasCaches, type Ports, PROMPT, type Reader } from "./engines.ts";

/** A session whose run is an encoder's whole text, or a decoder's one token after a prompt. */
export async function sessionOfReader(
  label: string,
  read: Reader,
  ports: Ports,
  dispose: () => void,
): Promise<Session> {
  const prompt = hasCaches(ports) ? await read(PROMPT) : undefined;
  return {
    label,
    threads: 1,
    outputNames: [ports.outputs[0].name],
    async run() {
      const reading = await (prompt ? prompt.next(1) : read(ENCODED));
      reading.dispose();
      return [reading.result];
    },
    dispose,
  };
}
