import { availableParallelism } from "node:os";
import { loadModel } from "kernlet";
import { describe, expect, test } from "vitest";
import { denseLayer, waves } from "./models.ts";
import { runScript } from "./script.ts";

const file = denseLayer();
const bits = (model, phase) => Buffer.from(model.runSync([waves(128 * 128, phase)]).y.data.buffer).toString("base64");
const countWorkers = `
  const workers = { started: 0, ended: 0 };
  process.on("worker", (worker) => (workers.started++, worker.on("exit", () => workers.ended++)));`;

describe.skipIf(availableParallelism() < 2)("with threads", () => {
  test("results have the same bits as on one thread", async () => {
    const [one, two] = await Promise.all([loadModel(file), loadModel(file, { threads: 2 })]);
    expect([one.threads, two.threads]).toEqual([1, 2]);
    for (let phase = 0; phase < 100; phase++) expect(bits(two, phase) === bits(one, phase)).toBe(true);
    two.dispose();
  });

  test("idle workers do not keep a process alive", async () => {
    const script = `
      globalThis.model = await loadModel(file, { threads: 2 });
      for (let i = 0; i < 20; i++) await model.run([new Float32Array(128 * 128)]);
      console.log(model.threads);`;
    expect(await runScript(file, script)).toBe(2);
  });

  test.each([
    ["dispose", "globalThis.model = await loadModel(file, { threads: 2 }); model.dispose()"],
    ["a failed load", "await loadModel(file.subarray(0, 99), { threads: 2 }).catch(() => {})"],
    ["dropping the model", "await loadModel(file, { threads: 2 }).then(() => {})"],
  ])("%s ends the workers", async (_, action) => {
    const script = `${countWorkers} ${action}; await collectUntil(() => workers.ended); console.log(JSON.stringify(workers));`;
    expect(await runScript(file, script)).toEqual({ started: 1, ended: 1 });
  });

  test("a model's workers last while only its run function is kept", async () => {
    const script = `${countWorkers}
      globalThis.run = await loadModel(file, { threads: 2 }).then(({ run }) => run);
      let rounds = 0;
      await collectUntil(() => ++rounds > 10);
      console.log(JSON.stringify(workers));`;
    expect(await runScript(file, script)).toEqual({ started: 1, ended: 0 });
  });
});
