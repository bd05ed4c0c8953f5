import * as fs from "node:fs";
import { join } from "node:path";
import { loadModel, tensor } from "kernlet";
import { expect, test, vi } from "vitest";
import { adder, apply, failure, fileOf, unary } from "../../kernlet/test/models.ts";
import { runScript } from "../../kernlet/test/script.ts";
import { buildOnnx, node, port, raw } from "../../onnx/test/build-model.ts";
import { entriesIn, litterIn, spyCompiler, useNative } from "./support.ts";

const newFolder = useNative();
const load = (native, file = adder(), options = {}) => loadModel(file, { device: "native", native, ...options });
/** Only a new process loads the addon again. */
const inChild = (native) =>
  runScript(
    adder(),
    `const model = await loadModel(file, { device: "native", native: ${JSON.stringify(native)} });
    console.log(JSON.stringify([...(await model.run(Float32Array.of(1, 2))).y.data]));`,
  );

let filled: Promise<string> | undefined;
/** A copy of a cache that has the adder. */
async function warmCache() {
  const [first, copy] = [newFolder(), newFolder()];
  filled ??= inChild({ cache: first }).then(() => first);
  fs.cpSync(await filled, copy, { recursive: true });
  return copy;
}

test("a model that differs only in its weights and names calls no compiler", async () => {
  const { compiler, calls, sources } = spyCompiler(newFolder());
  const named = (secret, values) =>
    buildOnnx({
      nodes: [node("Add", [`${secret}X`, `${secret}W`], ["sum"]), node(`${secret}.${secret}Op`, ["sum"], ["y"])],
      constants: [raw(`${secret}W`, tensor("float32", [2], values))],
      inputs: [port(`${secret}X`, [2])],
      outputs: [port("y", [2])],
    });
  const kernel = (k, { inputs: [from], outputs: [to] }) => k.parallel(2, (i) => to.store(i, from.load(i).mul(2)));
  const run = async (secret, values) => {
    const customOps = { [`${secret}.${secret}Op`]: { outputs: (types) => types, kernel } };
    const model = await load({ compiler }, named(secret, values), { customOps });
    return [...(await model.run(Float32Array.of(1, 2))).y.data];
  };
  expect(await run("Marzipan", [12345, 6789])).toEqual([24692, 13582]);
  const first = calls();
  expect(sources()).toContain("kernlet_0(");
  expect(sources() + first.join()).not.toMatch(/marzipan|12345|6789/i);
  expect(await run("Nougat", [3, 4])).toEqual([8, 12]);
  expect(calls()).toEqual(first);
});

test("another compiler, other flags and another CPU each get their own code", async () => {
  const cache = newFolder();
  const cpu = process.arch === "x64" ? "sse4" : "neon";
  const counts = [];
  for (const other of [{}, { compiler: spyCompiler(newFolder()).compiler }, { flags: ["-O1"] }, { cpu }]) {
    expect(apply(await load({ cache, ...other }))).toEqual([11, 22]);
    counts.push(entriesIn(cache).length);
  }
  // One addon serves every CPU.
  expect(counts).toEqual([2, 4, 6, 7]);
});

test("processes that load at once do not collide, in a folder with an odd name", async () => {
  const cache = join(newFolder(), `-it's a "cache" $HOME; é`);
  expect(await Promise.all([0, 1, 2].map(() => inChild({ cache })))).toEqual(Array(3).fill([11, 22]));
  expect([entriesIn(cache).length, litterIn(cache)]).toEqual([2, []]);
});

test.each([
  ["damaged", (own) => own.map((byte, i) => (i === own.length >> 1 ? ~byte : byte))],
  ["truncated", (own) => own.subarray(0, 4096)],
  ["empty", () => ""],
  ["swapped", (_, other) => other],
])("%s entries are built again, the addon too", async (_, harm) => {
  const cache = await warmCache();
  const paths = entriesIn(cache);
  const sound = paths.map((path) => fs.readFileSync(path));
  for (const [i, path] of paths.entries()) fs.writeFileSync(path, harm(sound[i], sound[1 - i]));
  expect(await failure(load({ cache, compiler: "no-such-compiler" }))).toMatch(/^DeviceUnavailable: .*lacks the code/);
  expect(await inChild({ cache })).toEqual([11, 22]);
  expect(paths.map((path, i) => fs.readFileSync(path).equals(sound[i]))).toEqual([true, true]);
});

test("a warm cache that has moved needs no compiler, and is not written to", async () => {
  const cache = await warmCache();
  const listing = () => [cache, ...entriesIn(cache)].map((path) => [path, fs.statSync(path).mtimeMs]);
  const before = listing();
  vi.stubEnv("PATH", newFolder());
  expect(await inChild({ cache })).toEqual([11, 22]);
  expect(await failure(load({ cache }, fileOf(unary({ name: "ABS" }))))).toMatch(/^DeviceUnavailable: .*no cc, gcc/);
  expect(listing()).toEqual(before);
});

test("a read-only cache serves a machine with another compiler", async ({ onTestFinished }) => {
  const [cache, { compiler, calls }] = [await warmCache(), spyCompiler(newFolder())];
  fs.chmodSync(cache, 0o555);
  onTestFinished(() => fs.chmodSync(cache, 0o755));
  // Modes do not stop root, who becomes nobody once the code has been imported.
  for (const folder of [join(cache, ".."), join(compiler, "..")]) fs.chmodSync(folder, 0o755);
  const script = `
    const load = (native) => loadModel(file, { device: "native", native });
    await load({ cache: ${JSON.stringify(await warmCache())} });
    if (process.getuid() === 0) process.setuid(65534);
    const model = await load(${JSON.stringify({ cache, compiler })});
    console.log(JSON.stringify([...(await model.run(Float32Array.of(1, 2))).y.data]));`;
  expect([await runScript(adder(), script), calls()]).toEqual([[11, 22], []]);
});

test("the default cache is the user's, and only the user can write to it", async () => {
  const home = newFolder();
  vi.stubEnv("KERNLET_CACHE", undefined);
  vi.stubEnv("XDG_CACHE_HOME", home);
  await runScript(adder(), 'process.umask(0); await loadModel(file, { device: "native" }); console.log(0);');
  const modes = fs.readdirSync(home, { recursive: true }).map((name) => fs.statSync(join(home, name)).mode & 0o777);
  expect([entriesIn(join(home, "kernlet")).length, modes]).toEqual([2, Array(5).fill(0o755)]);
});

test("a build clears away what a killed one left long ago, and nothing else", async () => {
  const cache = await warmCache();
  const names = ["kernlet-building-oldone", "kernlet-building-newone", "mine"];
  for (const name of names) fs.mkdirSync(join(cache, name));
  for (const name of [names[0], names[2]]) fs.utimesSync(join(cache, name), 0, 0);
  await load({ cache }, fileOf(unary({ name: "ABS" })));
  expect(litterIn(cache).sort()).toEqual(names.slice(1));
});
