import fc from "fast-check";
import { expect, test } from "vitest";
import { describeSound, soundInputs } from "../src/index.ts";

const modelOf = (shape, about = {}, type = {}) => ({
  inputs: [{ name: "sound", dtype: "float32", shape, ...type }],
  outputs: [],
  metadata: { inputs: [about], outputs: [] },
});
const ramp = (length, from = 1) => Float32Array.from({ length }, (_, i) => from + i);
const mono = (samples, sampleRate = 1000) => ({ samples, sampleRate });

async function all(inputs) {
  const windows = [];
  for await (const { start, data } of inputs) windows.push({ start, data: [...data] });
  return windows;
}

test("windows are slices of the whole sound, at any rates, length and step", async () => {
  const [size, rate] = [fc.integer({ min: 2, max: 40 }), fc.constantFrom(1000, 1500, 4410)];
  const cases = fc.record({ total: size, length: size, step: size, from: rate, to: rate, isPadded: fc.boolean() });
  const check = async ({ total, length, step, from, to, isPadded }) => {
    const sound = mono(ramp(total), from);
    const [{ data: whole }] = await all(soundInputs(modelOf([-1]), sound, { sampleRate: to }));
    const expected = [];
    for (let at = 0; at < whole.length; at += step) {
      const start = isPadded ? at : Math.max(Math.min(at, whole.length - length), 0);
      expected.push({ start: start / to, data: Array.from({ length }, (_, i) => whole[start + i] ?? 0) });
      if (at + length >= whole.length) break;
    }
    const options = { step: step / to, last: isPadded ? "pad" : "shift" };
    const inputs = soundInputs(modelOf([1, length], { sampleRate: to }), sound, options);
    expect(await all(inputs)).toEqual(expected);
    expect(inputs.preparation.windows).toBe(expected.length);
  };
  await fc.assert(fc.asyncProperty(cases, check), { seed: 1, numRuns: 200 });
});

test.each([
  [44100, 440, 1],
  [8000, 440, 1],
  [48000, 12000, 0],
])("from %i Hz to 16 kHz, a tone of %i Hz has a gain of %i", async (rate, pitch, gain) => {
  const tone = (at) => Math.sin(2 * Math.PI * pitch * at);
  const samples = Float32Array.from({ length: rate / 20 }, (_, i) => tone(i / rate));
  const [{ data }] = await all(soundInputs(modelOf([800], { sampleRate: 16000 }), mono(samples, rate)));
  for (let i = 100; i < 700; i++) expect(data[i]).toBeCloseTo(gain * tone(i / 16000), 2);
});

test("mixes, interleaves and quantizes", async () => {
  const channels = [ramp(2), ramp(2, 5)];
  const buffer = { sampleRate: 1000, numberOfChannels: 2, getChannelData: (c) => channels[c] };
  const first = async (model, sound) => (await all(soundInputs(model, sound)))[0].data;
  expect(await first(modelOf([2]), buffer)).toEqual([3, 4]);
  expect(await first(modelOf([4], { channels: 2 }), mono(channels))).toEqual([1, 5, 2, 6]);
  expect(await first(modelOf([4], { channels: 2 }), mono(ramp(2)))).toEqual([1, 1, 2, 2]);
  expect(await first(modelOf([2], {}, { dtype: "int16" }), mono(Float32Array.of(-0.5, 1)))).toEqual([-16384, 32767]);
});

test("reads only what is asked for, and an overlap once", async () => {
  const asked = [];
  const read = async (start, end) => {
    asked.push([start, end]);
    return [ramp(end - start, start)];
  };
  const inputs = soundInputs(modelOf([4]), { sampleRate: 1000, channels: 1, length: 2 ** 40, read }, { step: 0.001 });
  for await (const { start } of inputs) if (start > 0) break;
  expect(asked.join(" ")).toBe("0,4 4,5");
});

test("says what it did and assumed", () => {
  const stereo = mono([ramp(1000), ramp(1000)], 2000);
  expect(describeSound(soundInputs(modelOf([1000], { sampleRate: 1000 }), stereo).preparation)).toBe(
    "0.5 s at 2000 Hz, resampled to 1000 Hz (from the metadata), mixed to mono, padded with silence to 1 s",
  );
  expect(soundInputs(modelOf([1000]), stereo).preparation).toMatchObject({
    sampleRate: 2000,
    sampleRateFrom: "assumed",
  });
});

test.each([
  ["must be { samples, sampleRate }", ramp(4), {}],
  ["must be { samples, sampleRate }", null, {}],
  ["must be a Float32Array", mono(new Int16Array(4)), {}],
  ["must be a Float32Array", mono([0.5, 0.25]), {}],
  ["of one length", mono([ramp(4), ramp(3)]), {}],
  ["sampleRate must be a number", { samples: ramp(4) }, {}],
  ["1 sample or more", mono(ramp(0)), {}],
  ["got 1 at 16 Hz", mono(ramp(4)), { sampleRate: 16 }],
  ["step must be", mono(ramp(4)), { step: 0.0001 }],
  ["last must be", mono(ramp(4)), { last: "drop" }],
  ["no input at position 1", mono(ramp(4)), { input: 1 }],
  ["read(0, 4) must give", { sampleRate: 1000, channels: 1, length: 4, read: () => [ramp(3)] }, {}],
])("refuses with %j", async (words, sound, options) => {
  await expect(async () => all(soundInputs(modelOf([4]), sound, options))).rejects.toMatchObject({
    name: "KernletError",
    message: expect.stringContaining(words),
  });
});
