import { type Element, elementBytes, isFloat, isUnsigned } from "../../ir/elements.ts";
import type { Kernel, Memory } from "../../ir/nodes.ts";
import { typeName } from "../../ir/value.ts";
import { CFamilyDialect, directAddress, isDirect, storedElement } from "../c-family.ts";
import type { FloatFunction, Frame, Helper, Place, PrintedStore } from "../dialect.ts";
import { clamp } from "../operations.ts";
import { call, group, halved, integerType, scalar, sequence, type Type, unsupported } from "../syntax.ts";
import { intrinsicsFor, vectorBits, withFallback } from "./intrinsics.ts";
import { loadAt, storeAt } from "./memory-access.ts";

/** Every machine with SIMD has vectors of this many bits. */
const NARROWEST_VECTOR = 128;

const LIBRARY_NAMES: Partial<Record<FloatFunction, string>> = { abs: "fabs", round: "nearbyint" };

function scalarType(element: Element): string {
  if (element === "bool") return "bool";
  if (element === "f16") throw unsupported("C has no f16");
  if (isFloat(element)) return element === "f32" ? "float" : "double";
  return `${isUnsigned(element) ? "u" : ""}int${8 * elementBytes(element)}_t`;
}

/** C11, with the vector extensions of gcc and clang for anything but scalars. */
export class CDialect extends CFamilyDialect {
  protected readonly longSuffix: string = "LL";
  protected readonly helperQualifier: string = "KERNLET_INLINE";
  /** The declaration of each type that the file names. */
  readonly typedefs: Map<string, string> = new Map();
  usesVectors: boolean = false;
  private readonly linkage: string;

  constructor(isStatic: boolean) {
    super();
    this.linkage = isStatic ? "static " : "";
  }

  type({ element, lanes }: Type): string {
    if (lanes === 1) return scalarType(element);
    const lane = element === "bool" ? "i32" : element;
    const name = `${lane}x${lanes}`;
    const attribute = `__attribute__((vector_size(${lanes * elementBytes(lane)})))`;
    this.typedefs.set(name, `typedef ${scalarType(lane)} ${name} ${attribute};`);
    this.usesVectors = true;
    return name;
  }

  splat(type: Type, value: string): string {
    const lanes = sequence(type.lanes, () => "a");
    const body = (): string[] => [`return ${this.vector(type, lanes)};`];
    const parameters = { a: scalar(type.element) };
    return this.invoke({ name: `splat_${typeName(type)}`, result: type, parameters, body }, [value]);
  }

  vector(type: Type, scalars: readonly string[]): string {
    return `(${this.type(type)}){${scalars.map((value) => this.toLane(type, value)).join(", ")}}`;
  }

  lane(type: Type, vector: string, index: number): string {
    const lane = `${/^\w+$/.test(vector) ? vector : `(${vector})`}[${index}]`;
    return type.element === "bool" ? `${lane} != 0` : lane;
  }

  override shuffle(args: readonly string[], picks: readonly number[]): string {
    return call("__builtin_shufflevector", [...args, ...picks.map(String)]);
  }

  select(type: Type, condition: string, ifTrue: string, ifFalse: string): string {
    if (type.lanes === 1) return `${group(condition)} ? ${group(ifTrue)} : ${group(ifFalse)}`;
    const mask = integerType(type, "i");
    const [a, b] = ["a", "b"].map((name) => this.bitcast(type, mask, name));
    const body = (): string[] => [`return ${this.bitcast(mask, type, `(${a} & mask) | (${b} & ~mask)`)};`];
    const helper = { name: `select_${typeName(type)}`, result: type, parameters: { mask, a: type, b: type }, body };
    return this.invoke(helper, [this.maskFor(type, condition), ifTrue, ifFalse]);
  }

  bitcast(from: Type, to: Type, value: string): string {
    if (from.element === to.element) return value;
    if (to.lanes > 1 || isFloat(from.element) === isFloat(to.element)) return `(${this.type(to)})${group(value)}`;
    const body = (): string[] => [`${this.type(to)} r;`, "memcpy(&r, &a, sizeof r);", "return r;"];
    return this.invoke({ name: `${from.element}_bits_as_${to.element}`, result: to, parameters: { a: from }, body }, [
      value,
    ]);
  }

  cast(_from: Type, to: Type, value: string): string {
    const type = this.type(to);
    return to.lanes === 1 ? `(${type})${group(value)}` : call("__builtin_convertvector", [value, type]);
  }

  floatFunction(op: FloatFunction, type: Type, args: readonly string[]): string {
    const suffix = type.element === "f32" ? "f" : "";
    const library = (LIBRARY_NAMES[op] ?? op) + suffix;
    if (type.lanes === 1 && op !== "mulAdd") return call(library, args);
    const body = (): string[] => {
      if (op === "mulAdd") {
        const macro = `FP_FAST_FMA${suffix.toUpperCase()} || __FMA__ || __aarch64__`;
        const fused = { macro, expression: `fma${suffix}(a, b, c)` };
        return withFallback(type.lanes === 1 ? [fused] : [], this.type(type), ["return a * b + c;"]);
      }
      if (op !== "abs") return [`for (int i = 0; i < ${type.lanes}; i++) a[i] = ${library}(a[i]);`, "return a;"];
      const bits = integerType(type, "u");
      const magnitude = `${this.bitcast(type, bits, "a")} & (UINT${8 * elementBytes(type.element)}_MAX >> 1)`;
      return [`return ${this.bitcast(bits, type, magnitude)};`];
    };
    const name = `${op === "mulAdd" ? "mul_add" : op}_${typeName(type)}`;
    const parameters = Object.fromEntries(args.map((_, i) => ["abc"[i], type]));
    const onHalves = (halves: readonly string[]): string => this.floatFunction(op, halved(type), halves);
    return this.invoke({ name, operation: op, result: type, parameters, body, onHalves }, args);
  }

  load(type: Type, place: Place): string {
    if (type.lanes > 1 || !isDirect(place)) return loadAt(this, type, place.element, place.count, this.address(place));
    const element = `${place.buffer}[${place.index}]`;
    return place.element === type.element ? element : this.cast(scalar(place.element), type, element);
  }

  override prefetch(place: Place): string {
    const body = (): string[] => [
      "#if defined(__GNUC__)",
      "__builtin_prefetch(p, 0, 2);",
      "#else",
      "(void)p;",
      "#endif",
    ];
    return `${this.invoke({ name: "prefetch", parameters: { p: "const void *" }, body }, [this.address(place)])};`;
  }

  store(store: PrintedStore): string[] {
    const { place, type, values, saturate } = store;
    if (type.lanes > 1) return [storeAt(this, store, this.address(place))];
    const value = saturate ? clamp(this, type, place.element, values[0]) : values[0];
    if (!isDirect(place)) return [storeAt(this, { ...store, values: [value], saturate: false }, this.address(place))];
    const stored = place.element === type.element ? value : this.cast(type, scalar(place.element), value);
    return [`${place.buffer}[${place.index}] = ${stored};`];
  }

  frame(name: string, kernel: Kernel, buffers: ReadonlyMap<Memory, string>): Frame {
    if (kernel.workgroupSize) throw unsupported("C has no workgroups");
    const pointer = (memory: Memory): string =>
      `${memory.role === "input" ? "const " : ""}${this.cellType(memory)} *restrict ${buffers.get(memory)}`;
    const parameters = kernel.parameters.map(pointer);
    if (kernel.scratchBytes > 0) parameters.push("void *restrict scratch");
    const scratch = kernel.scratch.map(
      (memory) => `${pointer(memory)} = ${memory.length ? `(void *)((char *)scratch + ${memory.position})` : "NULL"};`,
    );
    const isSerial = kernel.body.statements.every((statement) => statement.op !== "parallel");
    return {
      declaration: `${this.linkage}void ${call(name, [...parameters, "int32_t begin", "int32_t end"])}`,
      prologue: isSerial ? ["if (begin >= end) return;", ...scratch] : scratch,
      taskLoop: "for (int32_t task = begin; task < end; task++)",
    };
  }

  protected override helperBody(helper: Helper): string[] {
    const { operation, result, parameters } = helper;
    const intrinsics = operation && result ? intrinsicsFor(operation, parameters.a as Type, result) : [];
    if (intrinsics.length === 0 || !result) return helper.body();
    return withFallback(intrinsics, this.type(result), this.inHalves(helper, result) ?? helper.body());
  }

  /** Left to itself, gcc does most operations on a vector that is wider than the machine's one lane at a time. */
  private inHalves({ operation, parameters, onHalves }: Helper, result: Type): string[] | undefined {
    if (!onHalves || vectorBits(result) <= NARROWEST_VECTOR) return undefined;
    const union = (type: Type): string => `union { ${this.type(type)} whole; ${this.type(halved(type))} half[2]; }`;
    const names = Object.keys(parameters);
    const operands = (side: number): string[] =>
      names.map((name, i) => (operation === "pack" ? `${names[side]}2.half[${i}]` : `${name}2.half[${side}]`));
    return [
      ...names.map((name) => `${union(parameters[name] as Type)} ${name}2 = {${name}};`),
      `${union(result)} r = {.half = {${onHalves(operands(0))}, ${onHalves(operands(1))}}};`,
      "return r.whole;",
    ];
  }

  /** A buffer's element, as a type that may alias any other: kernels hand memory on to kernels of other types. */
  private cellType(memory: Memory): string {
    const element = storedElement(memory.element);
    if (elementBytes(element) === 1) return scalarType(element);
    const name = `mem_${element}`;
    this.typedefs.set(name, `typedef ${scalarType(element)} KERNLET_MAY_ALIAS ${name};`);
    return name;
  }

  private address(place: Place): string {
    if (isDirect(place)) return directAddress(place);
    return this.byteAddress(place, place.memory.role === "input" ? "const char *" : "char *");
  }
}
