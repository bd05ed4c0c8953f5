import { loadModel } from "kernlet";
import { afterEach, expect, test, vi } from "vitest";
import { spyCompiler, useNative } from "../../native/test/support.ts";
import { env, InferenceSession } from "../src/index.ts";
import { arithmetic, emptyCache, failure, openDecoder, tokensIn } from "./models.ts";

vi.mock("kernlet", async (original) => {
  const kernlet = await original();
  return { ...kernlet, loadModel: vi.fn(kernlet.loadModel) };
});

const newFolder = useNative();
afterEach(() => delete env.kernlet.device);

async function deviceOfSession(options?) {
  await InferenceSession.create(arithmetic, options);
  return (await vi.mocked(loadModel).mock.results.at(-1).value).device;
}

test("KERNLET_DEVICE takes the CPU's place, unless env.kernlet.device does", async () => {
  expect(await deviceOfSession()).toBe("wasm");
  vi.stubEnv("KERNLET_DEVICE", "native");
  expect(await deviceOfSession()).toBe("native");
  expect(await deviceOfSession({ executionProviders: ["webgpu", "cpu"] })).toBe("native");
  env.kernlet.device = "wasm";
  expect(await deviceOfSession()).toBe("wasm");
});

test("with no compiler, a list goes on to WebAssembly", async () => {
  vi.stubEnv("KERNLET_CACHE", newFolder()).stubEnv("KERNLET_CC", "cc-0").stubEnv("KERNLET_DEVICE", "native, wasm");
  expect(await deviceOfSession()).toBe("wasm");
  env.kernlet.device = "native";
  expect(await failure(deviceOfSession)).toMatch(/^DeviceUnavailable: .*Install a C compiler/);
});

test("a setting that names no CPU is refused", async () => {
  vi.stubEnv("KERNLET_DEVICE", "native,webgpu");
  expect(await failure(deviceOfSession)).toMatch(/^InvalidArgument: KERNLET_DEVICE .*"native,webgpu"/);
  env.kernlet.device = [];
  expect(await failure(deviceOfSession)).toMatch(/^InvalidArgument: env.kernlet.device/);
});

test("runs overlap while code is built, though their caches are read, disposed of and released", async () => {
  const spy = spyCompiler(newFolder());
  vi.stubEnv("KERNLET_CC", spy.compiler).stubEnv("KERNLET_DEVICE", "native");
  const { session, step } = await openDecoder();
  const [one, other] = await Promise.all([1, 2].map(async (token) => (await step(emptyCache(), token)).present));
  spy.start("waits");
  const runs = [step(one, 3), step(one, 4), step(other, 5), step(emptyCache(), 6)];
  await spy.waiting();
  expect(tokensIn(one)).toEqual([1]);
  other.dispose();
  const released = session.release();
  spy.stop("waits");
  await released;
  expect((await Promise.all(runs)).map(({ present }) => tokensIn(present))).toEqual([[1, 3], [1, 4], [2, 5], [6]]);
});
