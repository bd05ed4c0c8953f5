import { expect, test, vi } from "vitest";
import { spyCompiler, useNative } from "../../native/test/support.ts";
import { denseTensors, kernlet, model, npy, report } from "./helpers.ts";

const newFolder = useNative();
const native = ["--device", "native"];
const briefly = ["--seconds", "0.01"];
const dense = model("FULLY_CONNECTED", denseTensors, { inputs: 1 });
const rows = npy("float32", [2, 3], [1, 2, 3, 4, 5, 6]);

test("run and inspect give what they do in WebAssembly", async () => {
  expect(await kernlet("run", dense, rows, ...native)).toEqual(await kernlet("run", dense, rows));
  const expected = { loads: true, device: { name: "native" }, multiplyAdds: { count: 24, estimated: false } };
  expect(await report("inspect", dense, ...native)).toMatchObject(expected);
});

test("a profile has no ceiling, which is WebAssembly's", async () => {
  const { out } = await kernlet("bench", dense, ...native, ...briefly, "--profile");
  expect(out).toMatch(/^Device +native\nThreads +1$.*GMAC\/s +GB\/s/ms);
  expect(out + JSON.stringify(await report("bench", dense, ...native, ...briefly, "--profile"))).not.toMatch(
    /ceiling/i,
  );
});

test("bench times no build", async ({ onTestFinished }) => {
  const { compiler, calls } = spyCompiler(newFolder());
  vi.stubEnv("KERNLET_CC", compiler);
  // On this clock, each call of the compiler takes a day.
  const [now, day] = [performance.now.bind(performance), 86_400_000];
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + day * calls().length);
  onTestFinished(() => clock.mockRestore());
  const open = model("ABS", Array(2).fill({ shape: [4], shapeSignature: [-1] }));
  const { load, firstRun } = await report("bench", open, ...native, ...briefly);
  expect([calls().length > 0, load + firstRun < day]).toEqual([true, true]);
});

test.each([["run", rows], ["inspect"], ["bench"]])("with no compiler, %s ends with 7", async (command, ...inputs) => {
  vi.stubEnv("KERNLET_CACHE", newFolder()).stubEnv("KERNLET_CC", "cc-0");
  const expected = { code: 7, error: expect.stringContaining("Install a C compiler") };
  expect(await kernlet(command, dense, ...inputs, ...native)).toMatchObject(expected);
});
