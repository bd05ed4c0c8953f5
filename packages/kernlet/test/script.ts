import { execFile } from "node:child_process";
import { promisify } from "node:util";

const built = new URL("../dist/node.js", import.meta.url);

/**
 * Runs a script in a process of its own, which must end by itself, and returns what it prints as JSON.
 * The script has the built `loadModel`, the model as `file`, and `collectUntil(isDone)`.
 * `nodeFlags` are for the process, and `addressGib` is its `ulimit -v`.
 */
export async function runScript(file: Uint8Array, script: string, { nodeFlags = [], addressGib = 0 } = {}) {
  const source = `
    import { buffer } from "node:stream/consumers";
    import { setTimeout } from "node:timers/promises";
    import { loadModel } from ${JSON.stringify(built)};
    const file = await buffer(process.stdin);
    async function collectUntil(isDone) {
      for (let round = 0; round < 500 && !isDone(); round++) await setTimeout(10).then(gc);
    }
    ${script}`;
  const limited = addressGib ? ["sh", "-c", `ulimit -v ${addressGib * 2 ** 20} && exec "$0" "$@"`] : [];
  const node = [process.execPath, ...nodeFlags, "--expose-gc", "--input-type=module", "--eval", source];
  const [command, ...args] = [...limited, ...node];
  const running = promisify(execFile)(command, args, { timeout: 100_000 });
  running.child.stdin.end(file);
  return JSON.parse((await running).stdout);
}
