import {
  createFixedRegistry,
  decodeNamesBlob,
  encodeNamesBlob,
  FuncRegistry,
  KernletError,
  parseRegistry,
  ReadonlyFuncRegistry,
  tvmErrorCode,
} from "@kernlet/func-registry";
import fc from "fast-check";
import { describe, expect, test } from "vitest";

const { abs, ceil, floor } = Math;
const coded = (code) => expect.objectContaining({ name: "KernletError", code });
const validName = fc.string({ unit: "binary", minLength: 1 }).filter((name) => !name.includes("\0"));

describe("FuncRegistry", () => {
  test("finds a function by name and by index", () => {
    const registry = FuncRegistry.from(Object.entries({ abs, ceil }));
    expect(registry.set("floor", floor)).toBe(2);
    expect([...registry]).toEqual(Object.entries({ abs, ceil, floor }));
    expect([registry.get("ceil"), registry.get(1), registry.find("ceil")]).toEqual([ceil, ceil, ceil]);
    expect([registry.indexOf("ceil"), registry.lookup("ceil"), registry.nameAt(1)]).toEqual([1, 1, "ceil"]);
    expect([registry.has("ceil"), registry.size]).toEqual([true, 3]);
  });

  test.each(["missing", "", "0", "toString", "__proto__"])("does not know %j", (name) => {
    const registry = FuncRegistry.typed({ abs });
    expect([registry.has(name), registry.find(name), registry.indexOf(name)]).toEqual([false, undefined, -1]);
    expect(() => registry.get(name)).toThrow(coded("NameNotFound"));
  });

  test.each([-1, 1, 0.5, NaN, undefined, null])("refuses the index %s", (index) => {
    const registry = FuncRegistry.typed({ abs });
    expect(() => registry.get(index)).toThrow(coded("IndexInvalid"));
    expect(() => registry.nameAt(index)).toThrow(coded("IndexInvalid"));
  });

  test("replaces a function only when asked, and in its place", () => {
    const registry = FuncRegistry.typed({ abs, round: ceil });
    expect(() => registry.set("abs", floor)).toThrow(coded("AlreadyDefined"));
    expect(registry.get("abs")).toBe(abs);
    expect(registry.set("abs", floor, { override: true })).toBe(0);
    expect([...registry]).toEqual(Object.entries({ abs: floor, round: ceil }));
    expect(() => FuncRegistry.from([...registry, ...registry])).toThrow(coded("AlreadyDefined"));
  });

  test.each(["", "a\0b", "\ud800", "\udc00a", 7, undefined])("refuses the name %j", (name) => {
    expect(() => new FuncRegistry().set(name, abs)).toThrow(coded("InvalidName"));
    expect(() => new ReadonlyFuncRegistry([[name, abs]])).toThrow(coded("InvalidName"));
    expect(() => encodeNamesBlob([name])).toThrow(coded("InvalidName"));
  });

  test("grows past what a blob can count", () => {
    const registry = FuncRegistry.from(Array.from({ length: 65_536 }, (_, index) => [`f${index}`, abs]));
    expect(registry.lookup("f65535")).toBe(65_535);
    expect(() => encodeNamesBlob(registry.names())).toThrow(coded("RegistryFull"));
    expect(decodeNamesBlob(encodeNamesBlob(registry.names().slice(1)))).toHaveLength(65_535);
  });
});

test("a read-only registry is a copy that cannot be changed", () => {
  const registry = FuncRegistry.typed({ abs });
  const copy = new ReadonlyFuncRegistry(registry);
  registry.set("ceil", ceil);
  copy.names().push("floor");
  expect([...copy]).toEqual([["abs", abs]]);
  expect(copy.set).toBeUndefined();
});

describe("the names blob", () => {
  test("reads back what was written, from a view at any offset", () => {
    fc.assert(
      fc.property(fc.array(validName), fc.constantFrom(1, 2), (names, countBytes) => {
        const padded = Uint8Array.of(9, ...encodeNamesBlob(names, { countBytes }), 9);
        expect(decodeNamesBlob(padded.subarray(1), { countBytes })).toEqual(names);
      }),
    );
  });

  test("is malformed wherever it is cut short", () => {
    const blob = encodeNamesBlob(["\ufeffab", "Σ"]);
    expect(decodeNamesBlob(blob)).toEqual(["\ufeffab", "Σ"]);
    for (let length = 0; length < blob.length; length++) {
      expect(() => decodeNamesBlob(blob.subarray(0, length))).toThrow(coded("MalformedBlob"));
    }
    expect(() => decodeNamesBlob(blob.buffer)).toThrow(coded("MalformedBlob"));
  });

  test("may repeat a name", () => {
    const registry = parseRegistry(encodeNamesBlob(["f", "f"]), [abs, ceil]);
    expect([registry.get("f"), registry.get(1), registry.size]).toEqual([abs, ceil, 2]);
  });
});

describe("a fixed registry", () => {
  test.each([
    [1, [2, 0x61, 0x62, 0, 0x63, 0, 0]],
    [2, [2, 0, 0x61, 0x62, 0, 0x63, 0, 0]],
  ])("writes its blob with a %i-byte count", (countBytes, bytes) => {
    const registry = createFixedRegistry({ bufferSize: 30, countBytes });
    registry.set("ab", abs);
    registry.set("c", ceil);
    expect([...registry.blob()]).toEqual(bytes);
  });

  test.each([{ bufferSize: -1 }, { bufferSize: 99.5 }, { bufferSize: NaN }, { pointerSize: 2 }, { countBytes: 4 }])(
    "refuses the option %o",
    (options) => {
      expect(() => createFixedRegistry({ bufferSize: 100, ...options })).toThrow(coded("InvalidArgument"));
    },
  );
});

test("errors map to TVM's numbers", () => {
  const codes = ["NameNotFound", "IndexInvalid", "RegistryFull", "AlreadyDefined", "BufferTooSmall"];
  expect(codes.map((code) => tvmErrorCode(new KernletError(code, "")))).toEqual([256, 257, 258, 259, 260]);
  for (const other of [new KernletError("InvalidName", ""), new KernletError("toString", ""), new Error(), null]) {
    expect(tvmErrorCode(other)).toBeUndefined();
  }
});
