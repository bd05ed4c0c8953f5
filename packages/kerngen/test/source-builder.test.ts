import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { FunctionGuard, SourceBuilder, StatementBatch } from "../src/source/index.ts";

const coded = (code) => expect.objectContaining({ name: "KernletError", code });

describe("SourceBuilder", () => {
  test("nests blocks through callbacks", () => {
    const source = new SourceBuilder({ indentWidth: 2 });
    source.function("void f(int n)", () => {
      source.branch("do", (loop) => loop.branch(null, () => loop.line("a();\n\nb();")), "while (n--)");
    });
    source.function("int *g(void)\n", () => {});
    expect(`${source}`).toBe(
      "void f(int n)\n{\n  do {\n    {\n      a();\n\n      b();\n    }\n  } while (n--);\n}\nint *g(void)\n{\n}\n",
    );
    expect([source.lastFunctionName, source.depth]).toEqual(["g", 0]);
  });

  test.each(["beginBranch", "endBranch"])("refuses a callback with an unmatched %s", (method) => {
    const source = new SourceBuilder().beginBody();
    expect(() => source.branch("if (x)", () => source[method]())).toThrow(coded("BadNesting"));
    expect(() => source.line("x;")).toThrow(expect.objectContaining({ code: "Failed", cause: coded("BadNesting") }));
  });

  test("passes a callback's error on and leaves its block open", () => {
    const source = new SourceBuilder({ maxFormattedBytes: 3 });
    expect(() => source.branch("if (x)", () => source.writeFormatted("ΣΣ"))).toThrow(coded("StatementTooLong"));
    expect(source.writeFormatted("Σ\n").endBranch().text).toBe("if (x) {\n    Σ\n}\n");
  });

  test("holds to the depth that it is given", () => {
    const source = new SourceBuilder({ maxDepth: 40 });
    for (let i = 0; i < 40; i++) source.beginBranch();
    expect(() => source.beginBranch()).toThrow(coded("BadNesting"));
    expect(() => new SourceBuilder().syncDepth(source)).toThrow(coded("InvalidArgument"));
    const fragment = new SourceBuilder({ maxDepth: Infinity, indentWidth: 1 }).syncDepth(source, 1);
    expect(fragment.write("x").text).toBe(`${" ".repeat(41)}x`);
  });

  test("measures just the limit that the text needs", () => {
    const piece = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: fc.constantFrom("a", "\n", "\r", "$&") }));
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        const print = (options) =>
          new SourceBuilder(options).function("void f()", (source) => {
            for (const text of pieces) source.line(text);
          });
        const lines = pieces.flatMap((text) => text.split("\n")).map((line) => (line ? `    ${line}\n` : "\n"));
        const expected = `void f()\n{\n${lines.join("")}}\n`;
        const { size, text } = print({ measure: true, limit: 0 });
        expect([size, text]).toEqual([Buffer.byteLength(expected), ""]);
        expect(print({ limit: size }).text).toBe(expected);
        expect(() => print({ limit: size - 1 })).toThrow(coded("Overflow"));
      }),
    );
  });

  test.each([{ limit: -1 }, { limit: NaN }, { indentWidth: Infinity }, { maxDepth: 1.5 }, { maxFormattedBytes: "9" }])(
    "refuses the option %o",
    (options) => {
      expect(() => new SourceBuilder(options)).toThrow(coded("InvalidArgument"));
    },
  );

  test.each(["write", "line", "writeFormatted", "declareFunction", "beginBranch"])("%s takes only text", (method) => {
    const source = new SourceBuilder();
    expect(() => source[method]({})).toThrow(coded("InvalidArgument"));
    expect([source.text, source.failed]).toEqual(["", false]);
  });
});

test("a batch has its own limit on formatted text", () => {
  const batch = new StatementBatch({ maxFormattedBytes: 2 }).add(10, "long;").addFormatted(9, "a;");
  expect(() => batch.addFormatted(0, "ab;")).toThrow(coded("StatementTooLong"));
  expect(batch.size).toBe(2);
  expect([new SourceBuilder().flush(batch).text, batch.size]).toEqual(["a;long;", 0]);
});

describe("FunctionGuard", () => {
  const declareNext = (source) => source.function(`void f${source.declarationCount}()`, () => {});

  test("compares patterns by value, as they were when stored", () => {
    const guard = new FunctionGuard(new SourceBuilder());
    const pattern = { type: "float", tile: [4, 8] };
    expect(guard.once(pattern, declareNext)).toBe("f0");
    pattern.tile[0] = 2;
    expect(guard.once({ tile: [4, 8], type: "float" }, declareNext)).toBe("f0");
    expect(guard.once(pattern, declareNext)).toBe("f1");
  });

  test("tells apart patterns that print alike", () => {
    const guard = new FunctionGuard(new SourceBuilder());
    const scalars = [0, -0, 0n, "0", NaN, Infinity, null, undefined, "null", false];
    const nested = [[], {}, [0], [[0]], ["a,b"], ["a", "b"], { 0: 0 }, Int8Array.of(0), Uint8Array.of(0)];
    const patterns = [...scalars, ...nested];
    const names = patterns.map((_, index) => `f${index}`);
    expect(patterns.map((pattern) => guard.once(pattern, declareNext))).toEqual(names);
    expect(structuredClone(patterns).map((pattern) => guard.once(pattern, declareNext))).toEqual(names);
  });

  test("refuses a pattern that is not plain data", () => {
    const cycle = [];
    cycle.push(cycle);
    const guard = new FunctionGuard(new SourceBuilder());
    for (const pattern of [cycle, new Map(), new StatementBatch(), { Math: Math.abs }, Symbol()]) {
      expect(() => guard.once(pattern, declareNext)).toThrow(coded("InvalidArgument"));
    }
  });

  test("lets a generator ask for the helpers that it needs", () => {
    const source = new SourceBuilder();
    const guard = new FunctionGuard(source);
    const name = guard.once("outer", (_, pattern) => {
      const helper = guard.once("inner", declareNext);
      source.function(`void ${pattern}()`, () => source.line(`${helper}();`));
    });
    expect([name, source.text]).toEqual(["outer", "void f0()\n{\n}\nvoid outer()\n{\n    f0();\n}\n"]);
  });

  test("tells a repeated name from a stale one", () => {
    const source = new SourceBuilder().declareFunction("void f();\n");
    const guard = new FunctionGuard(source);
    expect(() => guard.once(1, () => {})).toThrow(coded("NoFunction"));
    expect(guard.once(1, () => source.function("void f()", () => {}))).toBe("f");
  });
});
