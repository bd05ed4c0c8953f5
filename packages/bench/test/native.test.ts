import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tensor } from "@kernlet/tensor-types";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { formatOf } from "../src/corpus.ts";
import { compareReaders } from "../src/language/comparison.ts";
import { thenIdle } from "../src/native/idle.ts";
import { startJsonProcess } from "../src/native/json-process.ts";
import { liteRtInPython } from "../src/native/litert-python.ts";
import { requireOnnxRuntimeNode } from "../src/native/onnxruntime-node.ts";
import { configure, labelOf } from "../src/runtimes/onnxruntime.ts";
import { watchStalls } from "../src/startup/stalls.ts";

const scratch = mkdtempSync(join(tmpdir(), "kernlet-bench-test-"));
afterAll(() => rmSync(scratch, { recursive: true }));
afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

function folderWith(name: string, path: string, content: string): string {
  mkdirSync(join(scratch, name, path, ".."), { recursive: true });
  writeFileSync(join(scratch, name, path), content);
  return join(scratch, name);
}

test.each([
  [0, 20],
  [50, 80],
  [Number.POSITIVE_INFINITY, 1000],
])("after a slice whose threads spin for %d ms, pauses for %d ms", async (spinMs, pauseMs) => {
  let clock = 0;
  const sleep = async (ms: number): Promise<void> => {
    clock += ms;
  };
  const cpuMs = (): number => Math.min(clock, spinMs);
  expect(await thenIdle((durationMs) => durationMs / 10, cpuMs, sleep)(70)).toBe(7);
  expect(clock).toBe(pauseMs);
});

test.each([
  ["between timers", [1, 40, 1], 5, 40],
  ["that lasts to the end", [1, 40, 1], 90, 90],
])("finds the longest stall %s", (_, gaps, lastGap, longest) => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  let clock = 0;
  vi.spyOn(performance, "now").mockImplementation(() => clock);
  const stop = watchStalls();
  for (const gap of gaps) {
    clock += gap;
    vi.advanceTimersByTime(1);
  }
  clock += lastGap;
  expect([stop(), vi.getTimerCount()]).toEqual([longest, 0]);
});

test("takes onnxruntime-node from a folder, and sets only its threads", () => {
  const code = 'exports.env = { versions: { node: "1.2.3" } };';
  const ort = requireOnnxRuntimeNode(folderWith("peer", "node_modules/onnxruntime-node/index.js", code));
  expect(labelOf(ort)).toBe("onnxruntime-node 1.2.3");
  expect(configure(ort, "cpu", 3)).toEqual({
    executionProviders: ["cpu"],
    logSeverityLevel: 3,
    intraOpNumThreads: 3,
    interOpNumThreads: 1,
  });
});

test("says how to get a peer that is missing", () => {
  const broken = folderWith("broken", "node_modules/onnxruntime-node/index.js", 'throw new Error("no binary");');
  expect(() => requireOnnxRuntimeNode(undefined)).toThrow(/npm install.*--peer FOLDER/);
  expect(() => requireOnnxRuntimeNode(broken)).toThrow(/no binary.*npm install/);
  expect(() => liteRtInPython(undefined)).toThrow(/pip install ai-edge-litert.*--python/);
  expect(() => liteRtInPython(join(scratch, "python"))).toThrow(/cannot be started.*pip install/);
  expect(() => liteRtInPython(process.execPath)).toThrow(/lacks ai-edge-litert.*pip install/);
});

test("a process answers in JSON, and its last complaint explains its end", async () => {
  const script = `require("readline").createInterface(process.stdin).on("line", (line) => {
    const [a, b] = JSON.parse(line);
    if (b) return console.log(a / b);
    console.error("a trace\\nno divisor");
    process.stdin.destroy();
  })`;
  const { ask } = startJsonProcess(process.execPath, ["-e", script]);
  expect(await ask(6, 3)).toBe(2);
  await expect(ask(6, 0)).rejects.toThrow(/ended: no divisor$/);
});

test("tells ONNX models by their names", () => {
  const corpus = folderWith("corpus", "vad/model.onnx", "");
  const formats = [["vad"], ["resnet.onnx"], ["face"], []].map((models) => formatOf(models, corpus));
  expect(formats).toEqual(["onnx", "onnx", "tflite", "tflite"]);
});

test("compares a decoder's prompt and token, and refuses a wrong one", async () => {
  const reading = (value: number, next: number) => ({
    result: tensor("float32", [1], [value]),
    next: async () => reading(next, next),
    dispose() {},
  });
  const ports = { inputs: [{ name: "past_key_values.0.key" }], outputs: [] };
  const time = async () => ({ subjectMs: 1, otherMs: 2, ratio: 2 });
  const compare = (prompt: number, token: number) =>
    compareReaders(
      async () => reading(prompt, token),
      async () => reading(64, 64),
      ports,
      time,
    );
  expect(await compare(64, 65)).toMatchObject({ peerPrompt: 2, peerToken: 2, tokenRatio: 2, error: 1e6 / 64 });
  await expect(compare(32, 64)).rejects.toThrow(/Kernlet is wrong/);
  await expect(compare(64, 32)).rejects.toThrow(/Kernlet is wrong/);
});
