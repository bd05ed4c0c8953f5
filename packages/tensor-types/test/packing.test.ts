import { packNibbles, packStrings, unpackNibbles, unpackStringBytes, unpackStrings } from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";

const coded = (code) => expect.objectContaining({ name: "KernletError", code });

describe("4-bit values", () => {
  test("go low half first", () => {
    expect(packNibbles(Int8Array.of(1, -2, -8))).toEqual(Uint8Array.of(0xe1, 0x08));
  });

  test.each([
    ["int4", fc.int8Array({ min: -8, max: 7 })],
    ["uint4", fc.uint8Array({ max: 15 })],
  ])("survive a round trip as %s", (dtype, arrays) => {
    fc.assert(
      fc.property(arrays, (values) => {
        expect(unpackNibbles(dtype, packNibbles(values), values.length)).toEqual(values);
      }),
    );
  });

  test.each([2, 5, -1, 3.5])("two bytes do not hold %d", (count) => {
    expect(() => unpackNibbles("int4", new Uint8Array(2), count)).toThrow(coded("InvalidShape"));
  });
});

describe("packed strings", () => {
  test("have a count, offsets and bytes", () => {
    expect(Buffer.from(packStrings(["ab", ""])).toString("hex")).toBe("020000001000000012000000120000006162");
  });

  test("keep any text, from a view at any offset", () => {
    fc.assert(
      fc.property(fc.array(fc.string({ unit: "binary" })), fc.nat(3), (texts, offset) => {
        const strings = [...texts, "\ufeff\0"];
        const padded = Uint8Array.of(...new Uint8Array(offset), ...packStrings(strings), 9);
        expect(unpackStrings(padded.subarray(offset), strings.length)).toEqual(strings);
      }),
    );
  });

  test("keep any bytes", () => {
    fc.assert(
      fc.property(fc.array(fc.uint8Array()), (pieces) => {
        expect(unpackStringBytes(packStrings(pieces))).toEqual(pieces);
      }),
    );
  });

  test("are malformed when cut short or miscounted", () => {
    const packed = packStrings(["ab", "c"]);
    for (let length = 0; length < packed.length; length++) {
      expect(() => unpackStrings(packed.subarray(0, length))).toThrow(coded("MalformedStrings"));
    }
    expect(() => unpackStrings(packed, 3)).toThrow(coded("MalformedStrings"));
  });

  test.each([
    ["a negative count", 0, -1],
    ["a huge count", 0, 2 ** 31 - 1],
    ["a wrong first offset", 1, 17],
    ["an offset that goes back", 3, 17],
    ["an offset past the end", 3, 20],
  ])("are malformed with %s", (_, word, value) => {
    const packed = packStrings(["ab", "c"]);
    new DataView(packed.buffer).setInt32(4 * word, value, true);
    expect(() => unpackStrings(packed)).toThrow(coded("MalformedStrings"));
  });

  test("cannot outgrow their offsets", () => {
    expect(() => packStrings(new Array(2048).fill(new Uint8Array(2 ** 20)))).toThrow(coded("OutOfMemory"));
  });
});
