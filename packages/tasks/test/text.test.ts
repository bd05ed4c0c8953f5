import fc from "fast-check";
import { expect, test } from "vitest";
import { textInputs } from "../src/index.ts";
import { delimiterOf, split } from "../src/text/delimiter.ts";

function modelOf(tokenizer, words, shape, names = ["text"], aboutNames = []) {
  const inputs = names.map((_, i) => ({ name: aboutNames[i], tokenizer, vocabulary: words?.split(" ") }));
  return {
    inputs: names.map((name) => ({ name, dtype: "int32", shape })),
    outputs: [],
    metadata: { inputs, outputs: [] },
  };
}
const regex = { kind: "regex", delimiter: String.raw`[^\w\']+` };
const bert = { kind: "bert" };
const PIECES = "[PAD] [UNK] [CLS] [SEP] a un ##a ##aff ##able ##ab , 中 é";
const rowsOf = (model, text) => textInputs(model, text).inputs.map(({ data }) => [...data].join(" "));

test("a regex tokenizer starts, pads, cuts and keeps capitals", () => {
  const words = "it's <START> <UNKNOWN> <PAD> good";
  expect(rowsOf(modelOf(regex, words, [1, 6]), "  it's Good, good!")).toEqual(["1 0 2 4 3 3"]);
  expect(rowsOf(modelOf(regex, "x good", [3]), "good constructor")).toEqual(["1 0 0"]);
  expect(textInputs(modelOf(regex, words, [3]), "bad good")).toMatchObject({ isCut: false, unknown: 1 });
  expect(textInputs(modelOf(regex, words, [3]), "bad good good")).toMatchObject({
    tokens: ["<START>", "<UNKNOWN>", "good"],
    isCut: true,
  });
});

test("a delimiter splits as its pattern would", () => {
  const member = fc.constantFrom("a", "a-c", "\\w", "\\W", "\\d", "\\s", "\\S", "\\-", "\\]", "\\x41", ".", "|", "é");
  const set = fc.tuple(fc.constantFrom("", "^"), fc.array(member, { minLength: 1, maxLength: 3 }));
  const atom = fc.oneof(
    set.map(([sign, members]) => `[${sign}${members.join("")}]`),
    fc.constantFrom("a", " ", "\\.", "\\W", "\\s", "\\|", "-"),
  );
  const choices = fc.array(fc.tuple(atom, fc.constantFrom("", "+")), { minLength: 1, maxLength: 3 });
  const text = fc.string({ unit: fc.constantFrom(..."abcdA1 \n-].|é"), maxLength: 20 });
  const check = (parts, isGrouped, text) => {
    const bare = parts.map((part) => part.join("")).join("|");
    const pattern = isGrouped ? `(?:${bare})+` : bare;
    expect([...split(text, delimiterOf(pattern))]).toEqual(text.split(new RegExp(pattern)).filter(Boolean));
  };
  fc.assert(fc.property(choices, fc.boolean(), text, check), { seed: 1, numRuns: 500 });
});

test.each([
  ["\\s", "a\u00a0b\vc d", ["a\u00a0b\vc", "d"]],
  ["\\pP|\\p{Greek}", "a¿bλc", ["a", "b", "c"]],
  ["([]\\x{1F600}])", "a]b😀c", ["a", "b", "c"]],
])("%s has RE2's meaning", (pattern, text, tokens) => {
  expect([...split(text, delimiterOf(pattern))]).toEqual(tokens);
});

test.each([
  ["(a+)+$", "it has ("],
  ["a+b", "a sequence"],
  ["\\s*", "it has *"],
  ["a{2}", "it has {"],
  ["\\b", "it has \\b"],
  ["[[:punct:]]", "POSIX"],
  ["[a", "no end"],
  ["[z-a]", "a range"],
  ["a|", "empty"],
  ["a|".repeat(600), "over 1000"],
])("refuses delimiter %#", (delimiter, words) => {
  expect(() => textInputs(modelOf({ kind: "regex", delimiter }, "a", [4]), "a")).toThrow(
    expect.objectContaining({ code: "UnsupportedModel", message: expect.stringContaining(words) }),
  );
});

test.each([
  ["UNaffable,a中a", "un ##aff ##able , a 中 a"],
  ["unaffx a", "[UNK] a"],
  ["é É", "é [UNK]"],
  ["a".repeat(100), `a${" ##a".repeat(99)}`],
  ["a".repeat(101), "[UNK]"],
  [`é${"a".repeat(99)}`, "[UNK]"],
])("WordPiece cuts text %#", (text, pieces) => {
  const { tokens, inputs } = textInputs(modelOf(bert, PIECES, [-1, -1]), text);
  expect(tokens.join(" ")).toBe(`[CLS] ${pieces} [SEP]`);
  expect(inputs[0].shape).toEqual([1, tokens.length]);
});

test("finds BERT's inputs by the metadata's names, or else their own", () => {
  const named = modelOf(bert, PIECES, [1, 5], ["x", "y", "input_ids"], ["segment_ids", "ids", "mask"]);
  expect(rowsOf(named, "a")).toEqual(["0 0 0 0 0", "2 4 3 0 0", "1 1 1 0 0"]);
  const own = modelOf(bert, PIECES, [1, 4], ["input_mask", "token_type_ids", "input_word_ids"]);
  expect(rowsOf(own, "unaffable")).toEqual(["1 1 1 1", "0 0 0 0", "2 5 7 3"]);
});

test.each([
  ["no tokenizer", modelOf(undefined, "a", [4]), "a"],
  ["SentencePiece", modelOf({ kind: "sentencePiece" }, "a", [4]), "a"],
  ["no vocabulary", modelOf(bert, undefined, [4]), "a"],
  ["do not tell", modelOf(bert, PIECES, [4], ["ids", "other"]), "a"],
  ["no row of token ids", modelOf(bert, PIECES, [2, 4]), "a"],
  ["too few", modelOf(bert, PIECES, [1]), "a"],
  ["must be a string", modelOf(bert, PIECES, [4]), ["a"]],
])("refuses with %j", (words, model, text) => {
  expect(() => textInputs(model, text)).toThrow(words);
});
