import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { tensor } from "@kernlet/tensor-types";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { buildModel } from "../../tflite/test/build-model.ts";
import { raceOnGpu } from "../src/gpu/gpu-race.ts";
import { gpuTable } from "../src/gpu/gpu-table.ts";
import { report } from "../src/report.ts";
import { workloadOfCase, workloadOfFile } from "../src/workloads.ts";

let [clock, open, runs] = [0, 0, 0];
const calls = { dispatches: 0, submits: 0, shaders: 0, bindGroups: 0, buffers: 0 };
beforeEach(() => {
  runs = 0;
  vi.spyOn(performance, "now").mockImplementation(() => clock);
});
afterEach(() => {
  vi.restoreAllMocks();
  expect(open).toBe(0);
});

async function countCalls(work) {
  const before = { ...calls };
  await work();
  return Object.fromEntries(Object.keys(calls).map((name) => [name, calls[name] - before[name]]));
}

const scalar = (value) => tensor("float32", [], [value]);
const doubling = workloadOfCase({
  name: "face-landmark",
  folder: "nowhere",
  model: new Uint8Array(),
  runs: [3, 4].map((x) => ({
    inputs: [{ name: "x", tensor: scalar(x) }],
    outputs: [{ name: "y", tensor: scalar(2 * x), atol: 0, rtol: 0 }],
  })),
});

/** A runtime whose load takes 100 ms of the made-up clock, and whose run takes one for each dispatch. */
function runtime(label, dispatches, factor = 2) {
  return async () => {
    open++;
    clock += 100;
    calls.shaders += 3;
    calls.buffers += 7;
    const run = async ([x]) => {
      runs++;
      clock += dispatches;
      calls.dispatches += dispatches;
      calls.submits++;
      return [scalar(factor * x.data[0])];
    };
    return { label, threads: 1, outputNames: ["y"], run, dispose: () => open-- };
  };
}

async function bench(subject, peer, { isSoftware = false, workload = doubling } = {}) {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  const race = (job) => raceOnGpu(job, subject, peer, countCalls);
  const [row] = await report(
    gpuTable([workload], { name: "test", adapter: { name: "Acme 9", isSoftware }, race }),
    false,
  );
  return { ...row, text: log.mock.calls.join("\n") };
}

test("times and counts both runtimes, and names the adapter", async () => {
  const { figures, text } = await bench(runtime("ours", 10), runtime("peer", 25));
  expect(figures).toMatchObject({ kernletMs: 10, peerMs: 25, ratio: 2.5, firstMs: 110, peerFirstMs: 125 });
  expect(figures).toMatchObject({ shaders: 3, dispatches: 10, peerDispatches: 25, submits: 1, buffers: 0 });
  expect(text).toMatch(/Acme 9.* 10 \/ 25 .*speed-up, float.*mean 2\.50x.*fewer dispatches, float.*mean 2\.50x/s);
});

test("only counts on an adapter in software", async () => {
  const { figures, text } = await bench(runtime("ours", 10), runtime("peer", 25), { isSoftware: true });
  expect(figures.dispatchRatio).toBe(2.5);
  expect(Object.keys(figures).filter((name) => /Ms$|^ratio$/.test(name))).toEqual([]);
  expect(text).not.toMatch(/\bms\b|speed-up/);
  expect(runs).toBe(10);
});

test("fails if ours is wrong, and only notes a peer that is wrong or cannot run the model", async () => {
  expect((await bench(runtime("ours", 10, 3), runtime("peer", 25))).failure).toMatch(/ours .*got 9, want 6/);
  expect((await bench(runtime("ours", 10), runtime("peer", 25, 3))).notes).toEqual([
    expect.stringMatching(/peer is wrong/),
  ]);
  const unable = await bench(runtime("ours", 10), () => Promise.reject(new Error("no int8")));
  expect(unable).toMatchObject({ notes: [expect.stringMatching(/no int8/)], figures: { kernletMs: 10 } });
  expect([unable.figures.ratio, unable.figures.dispatchRatio]).toEqual([undefined, undefined]);
});

test("checks a file, which records no outputs, against the CPU", async () => {
  const path = join(mkdtempSync(join(tmpdir(), "kernlet-bench-")), "doubling.onnx");
  onTestFinished(() => rmSync(dirname(path), { recursive: true }));
  const tensors = [{ shape: [1] }, { shape: [1] }];
  const operators = [{ name: "ADD", inputs: [0, 0], outputs: [1] }];
  writeFileSync(path, buildModel({ subgraphs: [{ tensors, operators, inputs: [0], outputs: [1] }] }));
  const settings = { workload: workloadOfFile(path, false), isSoftware: true };
  const near = await bench(runtime("ours", 10, 2.001), runtime("peer", 25, 3), settings);
  expect([near.failure, near.notes]).toEqual([undefined, [expect.stringMatching(/peer is wrong: .* 0\.500 of its/)]]);
  expect((await bench(runtime("ours", 10, 1), runtime("peer", 25), settings)).failure).toMatch(/ours is wrong/);
});
