import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import wavefile from "wavefile";
import { audio, buildMetadata, withMetadata, zip } from "../../tflite/test/build-metadata.ts";
import { buildModel } from "../../tflite/test/build-model.ts";
import { openInputFile } from "../src/inputs/file.ts";
import { readSound } from "../src/inputs/sound.ts";
import { file, identity, kernlet, model, report } from "./helpers.ts";

function wav(rate, depth, channels, change = (_) => {}) {
  const sound = new wavefile.WaveFile();
  sound.fromScratch(channels.length, rate, depth, channels);
  change(sound);
  return file(sound.toBuffer());
}

function asExtensible({ fmt }) {
  Object.assign(fmt, { chunkSize: 40, cbSize: 22, validBitsPerSample: fmt.bitsPerSample, dwChannelMask: 4 });
  Object.assign(fmt, { subformat: [fmt.audioFormat, 0x100000, 0xaa000080, 0x719b3800], audioFormat: 0xfffe });
}

/** A file with the 32-bit words at some offsets changed. */
function patched(path, words) {
  const bytes = readFileSync(path);
  for (const [at, word] of Object.entries(words)) bytes.writeUint32LE(word, Number(at));
  return file(bytes);
}

/** A WAV file with a chunk of padding before its others. */
function withJunk(path, size) {
  const [bytes, junk] = [readFileSync(path), Buffer.alloc(8 + size)];
  junk.writeUint32LE(size, junk.write("JUNK"));
  return patched(file(Buffer.concat([bytes.subarray(0, 12), junk, bytes.subarray(12)])), { 4: bytes.length + size });
}

const shorts = [[16384, -8192]];
const valuesOf = async (...args) => (await report("run", ...args)).outputs[0].summary.first;
const three = identity({ name: "x", shape: [1, 3] });

test.each([
  ["8 bits", wav(8000, "8", [[192, 96]])],
  [
    "16 bits in stereo",
    wav(8000, "16", [
      [8192, 0],
      [24576, -16384],
    ]),
  ],
  ["24 bits", wav(8000, "24", [[2 ** 22, -(2 ** 21)]])],
  ["floats", wav(8000, "32f", [[0.5, -0.25]])],
  ["floats in the extensible format", wav(8000, "32f", [[0.5, -0.25]], asExtensible)],
  ["mu-law", wav(8000, "16", [[16384, -8192]], (sound) => sound.toMuLaw())],
  ["A-law", wav(8000, "16", [[16384, -8192]], (sound) => sound.toALaw())],
  ["mu-law in the extensible format", wav(8000, "8m", [[0x8f, 0x1f]], asExtensible)],
  ["doubles", wav(8000, "64", [[0.5, -0.25]])],
  ["big-endian samples", wav(8000, "16", shorts, (sound) => sound.toRIFX())],
  ["samples before its tags", wav(8000, "16", shorts, (sound) => sound.setTag("INAM", "title"))],
  ["samples after a megabyte of padding", withJunk(wav(8000, "16", shorts), 2 ** 20)],
  ["an unfinished recording", patched(wav(8000, "16", shorts), { 4: 0, 40: 0 })],
  ["a stream of unknown length", patched(wav(8000, "16", shorts), { 4: 2 ** 32 - 1, 40: 2 ** 32 - 1 })],
  [
    "RF64",
    file(
      Buffer.from(
        "UkY2NP////9XQVZFZHM2NBwAAABkAAAAAAAAAAQAAAAAAAAAAgAAAAAAAAAAAAAAZm10ICgAAAD+/wEAQB8AAIA+AAACABAAFgAQAAQAAAABAAAAAAAQAIAAAKoAOJtxZGF0Yf////8AQADgSlVOSwAAAAA=",
        "base64",
      ),
    ),
  ],
])("reads a WAV file of %s, and pads it", async (_, sound) => {
  expect(await valuesOf(three, sound)).toEqual([expect.closeTo(0.5, 1), expect.closeTo(-0.25, 1), 0]);
});

test.each([
  ["24-bit samples in 4-byte slots", wav(8000, "32", [[1, 2]], ({ fmt }) => Object.assign(fmt, { bitsPerSample: 24 }))],
  ["64-bit integer samples", wav(8000, "64", [[1, 2]], ({ fmt }) => Object.assign(fmt, { audioFormat: 1 }))],
  ["16-bit float samples", wav(8000, "16", shorts, ({ fmt }) => Object.assign(fmt, { audioFormat: 3 }))],
  ["compressed (format 85)", wav(8000, "16", shorts, ({ fmt }) => Object.assign(fmt, { audioFormat: 85 }))],
  ["is damaged (", file(readFileSync(wav(8000, "16", shorts)).subarray(0, 30))],
  ["after the first 8 MiB", withJunk(wav(8000, "16", shorts), 2 ** 23)],
  ["holds no sound", wav(8000, "16", [[]], (sound) => sound.setTag("INAM", "title"))],
])("refuses a WAV file, and says %j", async (words, sound) => {
  expect(await kernlet("run", three, sound)).toMatchObject({ code: 5, error: expect.stringContaining(words) });
});

test("of a long recording, only the header and the first window are read", async () => {
  const start = await openInputFile(patched(wav(44100, "16", [new Int16Array(9000).fill(16384)]), { 40: 2 ** 31 }));
  let furthest = 0;
  const range = (from, to) => {
    if (from > 0) furthest = Math.max(furthest, to);
    return start.range(from, to);
  };
  const inputs = [{ name: "x", dtype: "float32", shape: [1600] }];
  const slot = { model: { inputs, metadata: { inputs: [{ sampleRate: 16000 }] } }, position: 0 };
  const { tensors } = await readSound({ size: 2 ** 31, range }, slot, {});
  expect(tensors[0].data[1599]).toBeCloseTo(0.5, 2);
  expect(furthest).toBeLessThan(2 * 4600);
});

test.each([
  [[[0.5, 0.25]], [0.5, 0.5, 0.25, 0.25, 0, 0]],
  [
    [
      [0.5, 0.25],
      [1, -1],
    ],
    [0.5, 1, 0.25, -1, 0, 0],
  ],
])("a model of two channels hears %j in turn", async (channels, values) => {
  const subgraphs = [{ tensors: [{ name: "x", shape: [6] }], inputs: [0], outputs: [0] }];
  const stereo = file(withMetadata({ subgraphs }, buildMetadata([{ content: audio(8000, 2) }], [])));
  expect(await valuesOf(stereo, wav(8000, "32f", channels))).toEqual(values);
});

const listener = (rate) =>
  file(
    withMetadata(
      { subgraphs: [{ tensors: [{ name: "x", shape: [2] }], inputs: [0], outputs: [0] }] },
      buildMetadata([{ content: audio(rate) }], [{ files: { l: 2 } }]),
      zip({ l: "first\nsecond" }),
    ),
  );
const clip = wav(8000, "32f", [[0.1, 0.2, 0.3, 0.4, 0.8]]);

test("a classifier hears every window, and another model the first", async () => {
  expect((await kernlet("run", listener(8000), clip)).out).toMatch(
    /averaged over 3 windows.*\n {2}0.467 {2}second\n {2}0.267 {2}first\n$/,
  );
  expect((await kernlet("run", three, clip)).out).toMatch(
    /cut to its first.*\n.*not 8000 Hz, set it with --sample-rate/,
  );
});

test("resamples to the metadata's rate or the flag's, within limits", async () => {
  expect((await kernlet("run", listener(16000), clip)).out).toContain(
    "resampled to 16000 Hz (from the metadata), scores averaged over 5",
  );
  const any = identity({ name: "x", type: "int16", shape: [1], shapeSignature: [-1] });
  expect((await report("run", any, clip, "--sample-rate", "24000")).outputs[0].shape).toEqual([15]);
  expect((await valuesOf(any, clip))[0]).toBe(3277);
  expect((await kernlet("run", listener(2 ** 30), clip)).error).toContain("1000 to 768000 Hz");
});

let names = 0;
const json = (text) => file(text, `input-${names++}.JSON`);

test.each([
  ["float32", [1, 2, 2], "[[1, 2], [3, 4.5]]", [1, 2, 3, 4.5]],
  ["float32", [2, 2], "\ufeff[1,\r\n2, 3, 4]\r\n", [1, 2, 3, 4]],
  ["float16", [], "1.5", [1.5]],
  ["int64", [1, 2], '{ "x": [1, -2], "other": 0 }', [1, -2]],
  ["bool", [2], "[true, 0]", [1, 0]],
  ["string", [1], '"é"', ["é"]],
])("reads JSON for %s %j", async (type, shape, text, values) => {
  expect(await valuesOf(identity({ name: "x", type, shape }), json(text))).toEqual(values);
});

test.each([
  ["[[1, 2], [3]]", "along axis 1 differ"],
  ["[1, 2, 3, 4.5]", "takes whole numbers, got 4.5"],
  ['[1, 2, 3, "4"]', 'got "4"'],
  ["[1, 2, 3, 300]", "holds 300"],
  ["[1, 2, 3]", "must be uint8[2, 2]"],
  ['{ "y": 1 }', 'no key "x"'],
  ["[1, 2,", "JSON"],
])("refuses the JSON %s", async (text, words) => {
  const bytes = identity({ name: "x", type: "uint8", shape: [2, 2] });
  expect(await kernlet("run", bytes, json(text))).toMatchObject({ code: 5, error: expect.stringContaining(words) });
});

test.each([
  ["Windows-1252", Buffer.from('"café"', "latin1")],
  ["UTF-16", Buffer.from('\ufeff"cafe"', "utf16le")],
  ["UTF-16 with no mark", Buffer.from('"cafe"', "utf16le")],
])("refuses JSON and labels in %s", async (_, bytes) => {
  const refusal = { code: 5, error: expect.stringContaining("save it as UTF-8") };
  expect(await kernlet("run", identity({ name: "x", type: "string", shape: [1] }), json(bytes))).toMatchObject(refusal);
  expect(await kernlet("run", three, json("[1, 2, 3]"), "--labels", file(bytes))).toMatchObject(refusal);
});

test("labels lose a byte order mark, their line ends and the spaces before those", async () => {
  const { answer } = await report("run", three, json("[3, 2, 1]"), "--labels", file("\ufeffcafé \r\ndog\t\rowl\n\n"));
  expect(answer.classes.map(({ label }) => label)).toEqual(["café", "dog", "owl"]);
});

test("refuses an empty file of labels", async () => {
  expect((await kernlet("run", three, json("[1, 2, 3]"), "--labels", file("\r\n"))).error).toContain("no labels");
});

test("many files share a named input, and each starts from the model's first state", async () => {
  const tensors = [
    { name: "a", shape: [1] },
    { name: "b", shape: [1] },
    { name: "y", shape: [1] },
  ];
  const [one, two] = [json("1"), json("2")];
  const { out } = await kernlet("run", model("SUB", tensors), one, two, `a=${json("10")}`);
  expect(out).toBe(`${one}:\n  y  float32[1]\n    [9]\n${two}:\n  y  float32[1]\n    [8]\n`);

  const handle = { name: "VAR_HANDLE", outputs: [0], options: [111, "", "last"] };
  const swap = [
    { name: "CALL_ONCE", options: [103, 1] },
    handle,
    { name: "READ_VARIABLE", inputs: [0], outputs: [2] },
    { name: "ASSIGN_VARIABLE", inputs: [0, 1] },
  ];
  const subgraphs = [
    { tensors: [{ type: "resource" }, ...tensors.slice(1)], operators: swap, inputs: [1], outputs: [2] },
    { tensors: [{ type: "resource" }, { shape: [1], data: Float32Array.of(7) }], operators: [handle, swap[3]] },
  ];
  expect((await kernlet("run", file(buildModel({ subgraphs })), one, two)).out.match(/\[7]/g)).toHaveLength(2);
});
