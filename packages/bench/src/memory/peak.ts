import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Loads the model at a path, runs it at two sizes where its first is open, and prints the process's peak in bytes. */
const SCRIPT = `
  const { loadModel, tensor } = await import(process.argv[1]);
  const model = await loadModel(process.argv[2]);
  for (const rows of [1, 8]) {
    const shape = model.inputs[0].shape.map((size) => (size < 0 ? rows : size));
    const x = tensor("float32", shape, new Float32Array(shape.reduce((a, b) => a * b)).fill(0.5));
    if (!Object.values(model.runSync(x))[0].data.every(Number.isFinite)) throw new Error("values are not finite");
  }
  console.log((await import(process.argv[3])).peakBytes());`;

/** The bytes of the files that `write` puts in a folder, and the most that a process holds to run the model there. */
export function peakOf(write: (folder: string) => string): { fileBytes: number; peakBytes: number } {
  const folder = mkdtempSync(join(tmpdir(), "kernlet-memory-"));
  try {
    const args = [
      "--input-type=module",
      "--eval",
      SCRIPT,
      import.meta.resolve("kernlet"),
      write(folder),
      import.meta.resolve("@kernlet/bench/peak-memory"),
    ];
    const peakBytes = Number(execFileSync(process.execPath, args, { encoding: "utf8" }));
    const fileBytes = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
    return { fileBytes, peakBytes };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
