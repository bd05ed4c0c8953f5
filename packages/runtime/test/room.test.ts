import fc from "fast-check";
import { expect, test } from "vitest";
import { call, failing, ints, modelOf, valuesOf, vectorProgram } from "./programs.ts";

const memoryLimit = 2 ** 20;
/** A vector that takes this part of the limit. */
const share = (part, value = 1) => new Int32Array(Math.floor((part * memoryLimit) / 4)).fill(value);
const doubling = vectorProgram({ buffers: 2, calls: [call("add", [0, 0, 1])], outputs: [1] });

/** Adds weights of 7, of which each length has its own. */
const weighted = {
  reason: "",
  keyOf: ([x]) => `${x.shape}`,
  compile([{ shape }]) {
    const write = (bytes) => new Int32Array(bytes.buffer, bytes.byteOffset, shape[0]).fill(7);
    const calls = [call("add", [0, { constant: 0, offset: 0 }, 1])];
    return vectorProgram({ buffers: 2, calls, outputs: [1], constants: [{ byteLength: 4 * shape[0], write }] });
  },
};

test("idle variants make room", () => {
  const model = modelOf(weighted, { memoryLimit });
  for (const part of [0.3, 0.31, 0.1, 0.32, 0.3]) expect(model.runSync(share(part)).y.data.at(-1)).toBe(8);
  expect(() => model.runSync(share(0.34))).toThrow(failing("MemoryLimit"));
  expect(valuesOf(model, ints(1))).toEqual([8]);
});

test("a small tensor in the middle of the memory is moved out of the way", () => {
  const model = modelOf(doubling, { memoryLimit });
  model.runSync(share(0.25));
  const { y } = model.runSync(ints(1, 2), { keep: ["y"] });
  expect(model.runSync(share(0.49)).y.data.at(-1)).toBe(2);
  expect([valuesOf(model, y), [...y.readSync().data]]).toEqual([
    [4, 8],
    [2, 4],
  ]);
});

test("a variable that was once large takes only what it needs now", () => {
  const remembering = { instructions: [], results: [{ register: 1 }, { register: 0 }] };
  const model = modelOf(remembering, { memoryLimit, state: [ints()] });
  for (const x of [share(0.9), ints(5)]) model.runSync(x);
  expect(valuesOf(model.stream(), share(0.9))).toEqual([]);
  expect(valuesOf(model, ints())).toEqual([5]);
});

test("whether an input fits does not depend on the runs before it", () => {
  const step = fc.record({ part: fc.integer({ min: 1, max: 40 }), keep: fc.boolean() });
  const fits = (model, x) => {
    try {
      return model.runSync(x).y.data.every((value) => value === 8);
    } catch (error) {
      return error.code;
    }
  };
  fc.assert(
    fc.property(fc.array(step, { maxLength: 6 }), fc.integer({ min: 25, max: 36 }), (history, last) => {
      const model = modelOf(weighted, { memoryLimit });
      const kept = history.flatMap(({ part, keep }, i) => {
        fits(model, share(part / 100));
        return keep ? [[model.runSync(ints(i), { keep: ["y"] }).y, i + 7]] : [];
      });
      expect(fits(model, share(last / 100))).toBe(last <= 33 || "MemoryLimit");
      for (const [y, value] of kept) expect(y.readSync().data[0]).toBe(value);
    }),
  );
});

test("resident tensors count towards the limit until they are disposed of", () => {
  const model = modelOf(doubling, { memoryLimit });
  const keep = () => model.runSync(share(0.22), { keep: ["y"] }).y;
  const kept = [keep(), keep()];
  expect(keep).toThrow(failing("MemoryLimit"));
  kept[0].dispose();
  expect([keep(), kept[1]].map((y) => y.readSync().data.at(-1))).toEqual([2, 2]);
});
