import { readFileSync } from "node:fs";
import { readNpy, writeNpy } from "@kernlet/npy";
import { KernletError, tensor, zeros } from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";

const files = JSON.parse(readFileSync(new URL("vectors/numpy.json", import.meta.url), "utf8"));
const numpyFile = (name) => Uint8Array.from(Buffer.from(files[name], "base64"));
const edited = (name, from, to) =>
  Buffer.from(Buffer.from(numpyFile(name)).toString("latin1").replace(from, to), "latin1");
const error = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });

const count = Array.from({ length: 12 }, (_, index) => index);
const counting = "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64".split(" ");
const inEveryLayout = {
  ...Object.fromEntries(counting.map((dtype) => [dtype, tensor(dtype, [2, 3, 2], count)])),
  bool: tensor("bool", [2, 3, 2], [1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0]),
  float16: tensor("float16", [2, 2], Uint16Array.of(0x3c00, 0xc000, 0x3800, 0x7c00)),
  complex64: tensor("complex64", [2, 2], [1, 2, 3, -4, 0, 5, 6, 0]),
  unicode: tensor("string", [2, 2], ["", "a\0b", "né", "\u{1f600} ok"]),
  bytes: tensor("string", [2, 2], ["", "a\0b", "né", "last"]),
  "int64 limits": tensor("int64", [2, 2], [-(2n ** 63n), 2n ** 63n - 1n, 2n ** 53n + 1n, -1n]),
};
const oddShapes = {
  scalar: tensor("float32", [], [2.5]),
  "string scalar": tensor("string", [], ["hi"]),
  vector: tensor("int16", [3], [1, 2, 3]),
  empty: zeros("float32", [2, 0, 3]),
};

describe("readNpy", () => {
  test.each(Object.entries(inEveryLayout))("reads NumPy's %s in either byte order and axis order", (name, want) => {
    for (const layout of ["", " big-endian", " fortran", " big-endian fortran"]) {
      expect(readNpy(numpyFile(name + layout)), layout).toEqual(want);
    }
  });

  test.each(Object.entries(oddShapes))("reads NumPy's %s", (name, want) => {
    expect(readNpy(numpyFile(name))).toEqual(want);
  });

  test("reads formats 2.0 and 3.0, and Python 2's long sizes", () => {
    expect(readNpy(numpyFile("format 2"))).toEqual(inEveryLayout.int32);
    expect(readNpy(numpyFile("format 3"))).toEqual(inEveryLayout.int32);
    expect(readNpy(edited("vector", "(3,), ", "(3L,),"))).toEqual(oddShapes.vector);
  });

  test("takes an ArrayBuffer or a Buffer at any offset, and neither changes nor shares it", () => {
    expect(readNpy(numpyFile("float64").buffer)).toEqual(inEveryLayout.float64);
    const file = Buffer.concat([Buffer.alloc(3), numpyFile("float64 big-endian")]).subarray(3);
    const read = readNpy(file);
    expect(Uint8Array.from(file)).toEqual(numpyFile("float64 big-endian"));
    file.fill(0);
    expect(read).toEqual(inEveryLayout.float64);
  });

  test.each([
    ["InvalidType", /structured/, numpyFile("structured")],
    ["InvalidType", /pickled/, numpyFile("objects")],
    ["InvalidType", /<c16/, numpyFile("complex128")],
    ["InvalidType", /<M8\[s\]/, numpyFile("dates")],
    ["InvalidType", /got string/, "input.npy"],
    ["MalformedNpy", /empty/, new Uint8Array()],
    ["MalformedNpy", /npz/, Buffer.from("PK\x03\x04....")],
    ["MalformedNpy", /<html>/, Buffer.from("<html></html>")],
    ["MalformedNpy", /format 4\.0/, edited("vector", "NUMPY\x01", "NUMPY\x04")],
    ["MalformedNpy", /no valid shape/, edited("vector", "shape", "sizes")],
    ["MalformedNpy", /"-3" is not the size/, edited("vector", "(3,)", "(-3)")],
    ["MalformedNpy", /needs 4 bytes after the header, got 6/, edited("vector", "(3,)", "(2,)")],
    ["MalformedNpy", /needs 2000000000000 bytes/, edited("vector", /\(3,\).{12}/, "(1000000000000,)")],
    ["MalformedNpy", /not a Unicode character/, edited("string scalar", "h\0\0\0", "h\0\0\x01")],
  ])("refuses with %s %s", (code, message, file) => {
    expect(() => readNpy(file)).toThrow(error(code, message));
  });

  test("refuses a file cut anywhere", () => {
    for (const file of [numpyFile("vector"), numpyFile("format 2")]) {
      for (let end = 0; end < file.length; end++) {
        expect(() => readNpy(file.subarray(0, end))).toThrow(error("MalformedNpy", /./));
      }
    }
  });

  test("raises nothing but KernletError for a damaged file", () => {
    const damage = fc.property(fc.constantFrom(...Object.keys(files)), fc.nat(), fc.nat(255), (name, at, byte) => {
      const file = numpyFile(name);
      file[at % file.length] = byte;
      try {
        readNpy(file);
      } catch (thrown) {
        expect(thrown).toBeInstanceOf(KernletError);
      }
    });
    fc.assert(damage, { numRuns: 3000 });
  });
});

describe("writeNpy", () => {
  const written = Object.entries({ ...inEveryLayout, ...oddShapes }).filter(([name]) => name !== "bytes");
  test.each(written)("writes %s byte for byte as NumPy does", (name, value) => {
    expect(writeNpy(value)).toEqual(numpyFile(name));
  });

  test("writes only a view's own elements, and widens 4-bit integers", () => {
    const data = Int8Array.of(7, -8, 3, 7).subarray(1, 3);
    expect(readNpy(writeNpy({ dtype: "int4", shape: [2], data }))).toEqual(tensor("int8", [2], [-8, 3]));
  });

  test("keeps any text, and the longest header", () => {
    const text = fc.string({ unit: "binary" }).filter((value) => !value.endsWith("\0"));
    fc.assert(
      fc.property(fc.array(text), (strings) => {
        const value = tensor("string", [strings.length], strings);
        expect(readNpy(writeNpy(value))).toEqual(value);
      }),
    );
    const wide = zeros("uint8", [0, ...new Array(63).fill(2 ** 40)]);
    expect(readNpy(writeNpy(wide))).toEqual(wide);
  });

  test.each([
    ["InvalidType", /no bfloat16/, zeros("bfloat16", [1])],
    ["InvalidValue", /string 1 ends in U\+0000/, tensor("string", [2], ["a", "b\0"])],
    ["InvalidShape", /64 axes/, zeros("int8", new Array(65).fill(1))],
    ["InvalidShape", /needs 2 values/, { dtype: "int8", shape: [2], data: new Int8Array(3) }],
  ])("refuses with %s %s", (code, message, value) => {
    expect(() => writeNpy(value)).toThrow(error(code, message));
  });
});
