import { tensor } from "@kernlet/tensor-types";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { report, summarize } from "../src/report.ts";
import { race } from "../src/speed/race.ts";
import { speedTable } from "../src/speed/speed-table.ts";
import { workloadOfRuns } from "../src/workloads.ts";

let clock = 0;
let open = 0;
beforeEach(() => {
  vi.spyOn(performance, "now").mockImplementation(() => clock);
});
afterEach(() => {
  vi.restoreAllMocks();
  expect(open).toBe(0);
});

const scalar = (value) => tensor("float32", [], [value]);
const doubling = {
  name: "face-landmark",
  model: new Uint8Array(),
  runs: [3, 4].map((x) => ({
    inputs: [{ name: "x", tensor: scalar(x) }],
    outputs: [{ name: "y", tensor: scalar(2 * x), atol: 0, rtol: 0 }],
  })),
};

/** A runtime that takes `ms` of the made-up clock on one thread. */
function runtime(label, ms, { compute = (x) => 2 * x, mostThreads = 8 } = {}) {
  return async (_model, wanted) => {
    const threads = Math.min(wanted, mostThreads);
    let calls = 0;
    open++;
    const run = ([x]) => {
      clock += ms / threads;
      return [scalar(compute(x.data[0], calls++))];
    };
    return { label, threads, outputNames: ["y"], run, reset() {}, dispose: () => open-- };
  };
}

async function bench(subject, peers, threads = 1) {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  const host = { name: "test", race: (job) => race(job, subject, peers) };
  const rows = await report(speedTable([workloadOfRuns(doubling)], host, { threads, selfCheck: false }), true);
  const ok = rows.every(({ failure }) => !failure);
  return { ok, ...JSON.parse(log.mock.lastCall[0]).rows[0] };
}

test("compares with the faster peer", async () => {
  expect(await bench(runtime("ours", 10), [runtime("slow", 40), runtime("fast", 20)])).toMatchObject({
    ok: true,
    peer: "fast",
    figures: { kernletMs: 10, peerMs: 20, ratio: 2 },
    notes: [],
  });
});

test.each([
  ["on a run that is not timed", (x) => (x === 4 ? 0 : 2 * x), /ours is wrong.*got 0, want 8/],
  ["only once it is warm", (x, calls) => (calls > 20 ? 0 : 2 * x), /ours is wrong.*got 0, want 6/],
  ["by throwing", (x, calls) => (calls > 20 ? x.missing() : 2 * x), /TypeError/],
])("fails, with no figures, if ours goes wrong %s", async (_, compute, message) => {
  const { ok, figures, failure } = await bench(runtime("ours", 10, { compute }), [runtime("peer", 20)]);
  expect([ok, figures]).toEqual([false, {}]);
  expect(failure).toMatch(message);
});

test("only notes a peer that is wrong or cannot run the model", async () => {
  const wrong = await bench(runtime("ours", 10), [runtime("peer", 20, { compute: () => 0 })]);
  expect(wrong).toMatchObject({ ok: true, figures: { ratio: 2 }, notes: [expect.stringMatching(/peer is wrong/)] });
  const unable = await bench(runtime("ours", 10), [() => Promise.reject(new Error("no strings"))]);
  expect(unable).toMatchObject({ ok: true, notes: [expect.stringMatching(/no strings/)] });
  expect(unable.figures).toEqual({ kernletMs: 10 });
});

test("adds our one-thread time, and gives no ratio against a peer without threads", async () => {
  const threaded = await bench(runtime("ours", 10), [runtime("peer", 30)], 2);
  expect(threaded.figures).toEqual({ kernletMs: 5, peerMs: 15, ratio: 3, oneThreadMs: 10, threadRatio: 2 });
  const denied = await bench(runtime("ours", 10), [runtime("peer", 30, { mostThreads: 1 })], 2);
  expect(denied.figures).toEqual({ kernletMs: 5, peerMs: 30, oneThreadMs: 10, threadRatio: 2 });
  expect(denied.notes).toEqual([expect.stringMatching(/peer ran on 1 of the 2 threads/)]);
});

test("lets a runtime in another process time itself", async () => {
  const remote = async (model, threads) => ({ ...(await runtime("peer", 99)(model, threads)), slicer: () => () => 30 });
  expect((await bench(runtime("ours", 10), [remote])).figures).toEqual({ kernletMs: 10, peerMs: 30, ratio: 3 });
});

test("summarises each suite, and says how much of it was measured", () => {
  const ratios = {
    "face-landmark": 8,
    "deeplab-v3-float": 0.5,
    "mobilenet-v2-int8": 16,
    "mobilenet-v2-uint8": undefined,
  };
  const rows = Object.entries(ratios).map(([model, ratio]) => ({ model, figures: { ratio } }));
  expect(summarize(rows, "ratio")).toMatchObject([
    {
      suite: "float",
      geometricMean: expect.closeTo(2),
      minimum: 0.5,
      worstModel: "deeplab-v3-float",
      models: 2,
      size: 10,
    },
    { suite: "quantized", geometricMean: expect.closeTo(16), models: 1, size: 5 },
    { suite: "all", geometricMean: expect.closeTo(4), minimum: 0.5, models: 3, size: 4 },
  ]);
});
