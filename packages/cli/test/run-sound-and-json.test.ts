import { expect, test } from "vitest";
import wavefile from "wavefile";
import { audio, buildMetadata, withMetadata, zip } from "../../tflite/test/build-metadata.ts";
import { buildModel } from "../../tflite/test/build-model.ts";
import { resample } from "../src/inputs/resample.ts";
import { file, identity, kernlet, model, report } from "./helpers.ts";

function wav(rate, depth, channels, change = (_) => {}) {
  const sound = new wavefile.WaveFile();
  sound.fromScratch(channels.length, rate, depth, channels);
  change(sound);
  return file(sound.toBuffer());
}

function asExtensible({ fmt }) {
  Object.assign(fmt, { chunkSize: 40, cbSize: 22, validBitsPerSample: 32, dwChannelMask: 4 });
  Object.assign(fmt, { subformat: [fmt.audioFormat, 0x100000, 0xaa000080, 0x719b3800], audioFormat: 0xfffe });
}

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
])("reads a WAV file of %s, and pads it", async (_, sound) => {
  expect(await valuesOf(three, sound)).toEqual([expect.closeTo(0.5, 1), expect.closeTo(-0.25, 1), 0]);
});

const tone = (hertz, rate) =>
  Float32Array.from({ length: rate / 10 }, (_, i) => Math.sin((2 * Math.PI * hertz * i) / rate));

test.each([
  [44100, 1000, 1],
  [8000, 1000, 1],
  [44100, 12000, 0],
])("from %i to 16000 Hz, a tone of %i Hz is multiplied by %i", (from, hertz, gain) => {
  const [got, wanted] = [resample(tone(hertz, from), from, 16000), tone(hertz, 16000)];
  expect(got).toHaveLength(1600);
  for (let i = 100; i < 1500; i++) expect(got[i]).toBeCloseTo(gain * wanted[i], 2);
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
