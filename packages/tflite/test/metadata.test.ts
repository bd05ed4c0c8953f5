import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { readTfliteMetadata } from "../src/index.ts";
import {
  audio,
  boxes,
  buildMetadata,
  calibration,
  fileList,
  image,
  normalize,
  threshold,
  withMetadata,
  zip,
} from "./build-metadata.ts";
import { buildModel } from "./build-model.ts";

const model = { subgraphs: [{ tensors: [{ name: "x", shape: [1] }], inputs: [0], outputs: [0] }] };
const read = (input, output, archive?) =>
  readTfliteMetadata(withMetadata(model, buildMetadata([input], [output]), archive));
const labelled = { name: "scores", files: { "readme.txt": 1, "labels.txt": 2, "french.txt": 2 } };
const entryOf = (archive) => Buffer.from(archive).indexOf("PK\x01\x02");
const patched = (archive, at, value) =>
  new DataView(archive.buffer).setUint32(entryOf(archive) + at, value, true) ?? archive;
/** What `zip -fz` makes of a `labels.txt` with "cat" and "dog". */
const zip64 = () =>
  Buffer.from(
    "UEsDBC0AAAAAAKuFml0hkCLx//////////8KADAAbGFiZWxzLnR4dFVUCQADIu8vayLvL2t1eAsAAQQAAAAABAAAAAABABAACAAAAAAAAAAIAAAAAAAAAGNhdApkb2cKUEsBAh4DLQAAAAAAq4WaXSGQIvEIAAAA/////woAJAAAAAAAAQAAAKSBAAAAAGxhYmVscy50eHRVVAUAAyLvL2t1eAsAAQQAAAAABAAAAAABAAgACAAAAAAAAABQSwYGLAAAAAAAAAAeAy0AAAAAAAAAAAABAAAAAAAAAAEAAAAAAAAAXAAAAAAAAABgAAAAAAAAAFBLBgcAAAAAvAAAAAAAAAABAAAAUEsFBgAAAAABAAEAXAAAAP////8AAA==",
    "base64",
  );

test("a model without metadata has none", async () => {
  expect(await readTfliteMetadata(buildModel({ ...model, metadata: { other: Uint8Array.of(1) } }))).toBeUndefined();
});

test("reads the model's texts, an image input and a labelled output", async () => {
  const input = { name: "image", description: "A photo.", content: image, units: [normalize([1, 2, 3], [4])] };
  expect(
    await read(input, { ...labelled, units: [threshold(0.25)] }, zip({ "french.txt": "chat", "labels.txt": "cat" })),
  ).toStrictEqual({
    name: "Example",
    description: "An example model.",
    version: "v1",
    author: "Kernlet",
    license: "Apache-2.0",
    inputs: [
      {
        name: "image",
        description: "A photo.",
        content: "image",
        colorSpace: "rgb",
        normalization: { mean: [1, 2, 3], std: [4] },
      },
    ],
    outputs: [{ name: "scores", scoreThreshold: 0.25, labels: ["cat"], labelsFor: "positions" }],
    problems: [],
  });
});

test.each([
  [audio(16000, 2), { content: "audio", sampleRate: 16000, channels: 2 }],
  [boxes(1, [1, 0, 3, 2]), { boxLayout: { fields: ["top", "left", "bottom", "right"], units: "fraction" } }],
  [boxes(2, [1, 2, 3, 0]), { boxLayout: { fields: ["height", "left", "top", "width"] } }],
  [boxes(3, undefined, true), { boxLayout: { fields: ["centerX", "centerY", "width", "height"], units: "pixel" } }],
])("reads content %#", async (content, expected) => {
  expect((await read({}, { content })).outputs[0]).toMatchObject(expected);
});

test.each(["a\n\nç d\n", "a\n\nç d", "\ufeffa\r\n\r\nç d\r\n\r\n", "a\r\rç d\r"])(
  "reads the labels %j, stored or deflated",
  async (text) => {
    for (const level of [0, 6]) {
      expect((await read({}, labelled, zip({ "labels.txt": text }, level))).outputs[0].labels).toEqual([
        "a",
        "",
        "ç d",
      ]);
    }
  },
);

test("reads an archive with a comment, whose offsets count from the start of the model", async () => {
  const block = buildMetadata([{}], [labelled]);
  const start = withMetadata(model, block).length;
  const archive = Buffer.concat([patched(zip({ "labels.txt": "cat" }), 42, start), Buffer.from("note")]);
  archive.writeUint32LE(start + entryOf(archive), archive.length - 10);
  archive.writeUint16LE(4, archive.length - 6);
  expect((await readTfliteMetadata(withMetadata(model, block, archive))).outputs[0].labels).toEqual(["cat"]);
});

test("reads a ZIP64 archive", async () => {
  expect((await read({}, labelled, zip64())).outputs[0].labels).toEqual(["cat", "dog"]);
});

test("a host without DecompressionStream reads stored files, and has a problem with the others", async () => {
  const [stored, deflated] = [0, 6].map((level) => zip({ "labels.txt": "cat" }, level));
  vi.stubGlobal("DecompressionStream", undefined);
  onTestFinished(() => void vi.unstubAllGlobals());
  expect((await read({}, labelled, stored)).outputs[0].labels).toEqual(["cat"]);
  expect((await read({}, labelled, deflated)).problems).toEqual([expect.stringContaining("DecompressionStream")]);
});

test.each([
  [{ ids: 2, fr: [2, "fr"], en: [2, "en"] }, ["cat", "/m/2", "owl", "/m/4"]],
  [{ fr: [2, "fr"], en: [2, "en-GB"] }, ["cat", "", "owl"]],
  [{ en: [2, "en"], ids: 2 }, ["cat", "", "owl"]],
  [{ ids: 2, en: [2, "enm"] }, ["/m/1", "/m/2", "/m/3", "/m/4"]],
])("of the label files %j, the English one holds the names", async (files, labels) => {
  const archive = zip({ ids: "/m/1\n/m/2\n/m/3\n/m/4", fr: Buffer.from("bête", "latin1"), en: "cat\n\nowl\n\n" });
  expect(await read({}, { files }, archive)).toMatchObject({ outputs: [{ labels }], problems: [] });
});

const calibrated = (text, { transform = 2, files = { l: 2, c: 4 } } = {}) =>
  read({}, { units: [threshold(0.5), calibration(transform, 0.25)], files }, zip({ l: "a\nb\nc\nd", c: text }));

test("reads a score calibration, in which a class may have no curve", async () => {
  const { outputs } = await calibrated("1,2,-3\r\n\r\n0.5, 1e1, 0, 0.1\r\n");
  expect(outputs[0].scoreThreshold).toBe(0.5);
  expect(outputs[0].scoreCalibration).toStrictEqual({
    transform: "logit",
    defaultScore: 0.25,
    curves: [
      { scale: 1, slope: 2, offset: -3 },
      null,
      { scale: 0.5, slope: 10, offset: 0, minScore: Math.fround(0.1) },
    ],
  });
});

test.each([
  ["line 2", "1,1,1\n1,1\n\n"],
  ["line 1", "1,,1\n\n\n"],
  ["line 1", "-1,1,1\n\n\n"],
  ["is empty", ""],
  ["2 lines for 4 labels", "1,1,1\n".repeat(2)],
  ["5 lines for 4 labels", "1,1,1\n".repeat(5)],
  ["unknown transformation", "1,1,1\n\n\n", { transform: 3 }],
  ["names no file", "", { files: { l: 2 } }],
])("says %j of a calibration, and leaves its threshold out too", async (words, text, options?) => {
  const { outputs, problems } = await calibrated(text, options);
  expect(Object.keys(outputs[0])).toEqual(["labels", "labelsFor"]);
  expect(problems).toEqual([expect.stringContaining(words)]);
});

test.each([
  [{ files: { v: 5 } }, "[PAD]\nthe\n", ["[PAD]", "the"]],
  [{ units: [[4, fileList({ v: 5 })]] }, "[PAD]\nthe\n", ["[PAD]", "the"]],
  [{ units: [[6, "\\W+", fileList({ v: 5 })]] }, "the 2\r\n<PAD> 0\r\n", ["<PAD>", "", "the"]],
  [{ files: { v: 5 } }, "a\u00a0b 1", ["", "a\u00a0b"]],
  [{ files: { v: 5 } }, "the 4000000000", ["the 4000000000"]],
])("reads vocabulary %#", async (input, text, tokens) => {
  expect((await read(input, {}, zip({ v: text }))).inputs[0].vocabulary).toEqual(tokens);
});

test.each([
  [[4, fileList({ v: 5 })], { kind: "bert" }],
  [[5, fileList({ model: 0 })], { kind: "sentencePiece" }],
  [[6, "\\W+", fileList({ missing: 5 })], { kind: "regex", delimiter: "\\W+" }],
])("reads tokenizer %#", async (unit, tokenizer) => {
  expect((await read({ units: [unit] }, {}, zip({ v: "a" }))).inputs[0].tokenizer).toEqual(tokenizer);
});

test.each([
  ["ends in no archive", undefined],
  ["no such file", zip({ other: "cat" })],
  ["over the limit of 16777216 bytes", zip({ "labels.txt": "a".repeat(2 ** 24 + 1) })],
  ["more than its stated size", patched(zip({ "labels.txt": "a".repeat(2 ** 20) }), 24, 10)],
  ["incorrect data check", patched(zip({ "labels.txt": "cat" }), 16, 1)],
  [
    "checksum does not match",
    Buffer.from(
      Buffer.from(zip({ "labels.txt": "cat" }, 0))
        .toString("latin1")
        .replace("cat", "bat"),
      "latin1",
    ),
  ],
  ["not UTF-8", zip({ "labels.txt": Buffer.from("café", "latin1") })],
  ["not UTF-8", zip({ "labels.txt": Buffer.from("\ufeffcat", "utf16le") })],
  ["not UTF-8", zip({ "labels.txt": Buffer.from("cat", "utf16le") })],
  ["the archive is damaged", patched(zip({ "labels.txt": "cat" }), 24, 2 ** 32 - 1)],
  ["method 12", patched(zip({ "labels.txt": "cat" }), 10, 12)],
  ["the archive is damaged", patched(zip({ "labels.txt": "cat" }), 42, 2 ** 31)],
])("says %j, and keeps all but the labels", async (words, archive) => {
  const { outputs, problems } = await read({}, labelled, archive);
  expect(outputs).toEqual([{ name: "scores" }]);
  expect(problems).toEqual([expect.stringMatching(new RegExp(`^outputs\\[0]: cannot read "labels.txt": .*${words}`))]);
});

test.each([
  ["identifier", Uint8Array.of(1, 2, 3)],
  ["the metadata is damaged", buildMetadata([{}], [{}]).subarray(0, 12)],
  ["describes 2, and the model has 1", buildMetadata([{ name: "a" }, {}], [{}])],
  ["std", buildMetadata([{ units: [normalize([1], [0])] }], [{}])],
  ["order of a box", buildMetadata([{ content: boxes(1, [0, 0, 1, 2]) }], [{}])],
])("says %j, and still has an entry for each tensor", async (words, block) => {
  expect(await readTfliteMetadata(withMetadata(model, block))).toMatchObject({
    inputs: [{}],
    outputs: [{}],
    problems: [expect.stringContaining(words)],
  });
});

test("no damage to the block or the archive throws", async () => {
  const changes = fc.array(fc.tuple(fc.boolean(), fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 8 });
  const survives = async (edits, isZip64) => {
    const parts = [
      buildMetadata([{ content: image, units: [normalize([1], [2])] }], [labelled]),
      isZip64 ? zip64() : zip({ "labels.txt": "cat\ndog" }),
    ];
    for (const [inArchive, at, value] of edits) parts[+inArchive][at % parts[+inArchive].length] = value;
    expect((await readTfliteMetadata(withMetadata(model, ...parts))).outputs).toHaveLength(1);
  };
  await fc.assert(fc.asyncProperty(changes, fc.boolean(), survives), { numRuns: 500 });
});
