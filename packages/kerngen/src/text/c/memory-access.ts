import { type Element, elementBytes, isUnsigned } from "../../ir/elements.ts";
import { typeName } from "../../ir/value.ts";
import type { Dialect, PrintedStore } from "../dialect.ts";
import { clamp } from "../operations.ts";
import { halved, infix, scalar, sequence, type Type } from "../syntax.ts";
import { withFallback } from "./intrinsics.ts";
import { irregularLoad, packedBytes, partialStore } from "./memory-intrinsics.ts";

/** Up to this many elements, a partial vector is built lane by lane: copying it in would stall on the stack. */
const MOST_INSERTED_LANES = 8;

/** Loads `count` elements through `memcpy`, which is right at any alignment and for memory of any type. */
export function loadAt(dialect: Dialect, type: Type, element: Element, count: number, address: string): string {
  const widens = element !== type.element;
  const isWhole = count === type.lanes;
  const body = (): string[] => {
    const result = dialect.type(type);
    const copy = [
      `${result} a${isWhole ? "" : " = {0}"};`,
      `memcpy(&a, p, ${count * elementBytes(element)});`,
      "return a;",
    ];
    if (!widens && isWhole) return copy;
    const lanes = sequence(count, (lane) => `a[${lane}]`);
    const insert = (): string[] => [
      `${dialect.type(scalar(element))} a[${count}];`,
      "memcpy(a, p, sizeof a);",
      `return ${type.lanes === 1 ? lanes[0] : dialect.vector(type, lanes)};`,
    ];
    return withFallback(
      irregularLoad(element, count, type),
      result,
      !widens && count > MOST_INSERTED_LANES ? copy : insert(),
    );
  };
  const name = `load${isWhole ? "" : count}_${widens ? `${element}_as_` : ""}${typeName(type)}`;
  return dialect.invoke({ name, result: type, parameters: { p: "const void *" }, body }, [address]);
}

/** The lanes of two signed vectors as one vector of `element`, which has half their size, with saturation. */
function pack(dialect: Dialect, type: Type, element: Element, args: readonly string[]): string {
  const result = { element, lanes: 2 * type.lanes };
  const body = (): string[] => [
    `${dialect.type(result)} r = {0};`,
    `for (int i = 0; i < ${type.lanes}; i++) {`,
    `  r[i] = ${clamp(dialect, scalar("i32"), element, "a[i]")};`,
    `  r[i + ${type.lanes}] = ${clamp(dialect, scalar("i32"), element, "b[i]")};`,
    "}",
    "return r;",
  ];
  const name = `pack_${element}_${typeName(type)}`;
  const onHalves = (halves: readonly string[]): string => pack(dialect, halved(type), element, halves);
  return dialect.invoke({ name, operation: "pack", result, parameters: { a: type, b: type }, body, onHalves }, args);
}

/** Packs i32 vectors into one of the same size. Packing saturates, so wrapping is done by masking first. */
function narrow(dialect: Dialect, { type, place: { element }, saturate }: PrintedStore, names: string[]): string {
  const size = elementBytes(element);
  const masked = (name: string): string => infix(name, "&", `${2 ** (8 * size) - 1}`);
  const target = `${saturate && !isUnsigned(element) ? "i" : "u"}${8 * size}` as Element;
  const given = saturate ? names : names.map(masked);
  const [first, second = first, third = first, fourth = second] = given;
  if (size === 2) return pack(dialect, type, target, [first, second]);
  const result = { element: target, lanes: 4 * type.lanes };
  const body = (): string[] => {
    const halves = [pack(dialect, type, "i16", ["a", "b"]), pack(dialect, type, "i16", ["c", "d"])];
    const portable = `return ${pack(dialect, { element: "i16", lanes: 2 * type.lanes }, target, halves)};`;
    return withFallback(packedBytes(type, target === "i8"), dialect.type(result), [portable]);
  };
  const parameters = { a: type, b: type, c: type, d: type };
  return dialect.invoke({ name: `pack_${target}_${typeName(type)}`, result, parameters, body }, [
    first,
    second,
    third,
    fourth,
  ]);
}

/** Stores through `memcpy`. A scalar has been clamped already, if it is to saturate. */
export function storeAt(dialect: Dialect, store: PrintedStore, address: string): string {
  const { type, values, saturate } = store;
  const { element, count } = store.place;
  const names = [..."abcd".slice(0, values.length)];
  const narrows = type.element !== element;
  const body = (): string[] => {
    const bytes = count * elementBytes(element);
    const copy = (name: string): string[] =>
      withFallback(partialStore(type, name, bytes), undefined, [`memcpy(p, &${name}, ${bytes});`]);
    if (!narrows) return copy("a");
    const packed = type.lanes === 1 ? scalar(element) : { element, lanes: (4 * type.lanes) / elementBytes(element) };
    const value = type.lanes === 1 ? "a" : narrow(dialect, store, names);
    return [`${dialect.declare(packed, "r", `(${dialect.type(packed)})${value}`)};`, ...copy("r")];
  };
  const how = narrows ? `_as_${element}${saturate ? "_saturated" : ""}` : "";
  const name = `store${count === type.lanes ? "" : count}_${typeName(type)}${how}`;
  const parameters = { p: "void *", ...Object.fromEntries(names.map((parameter) => [parameter, type])) };
  return `${dialect.invoke({ name, parameters, body }, [address, ...values])};`;
}
