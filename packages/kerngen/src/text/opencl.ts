import { type Element, elementBytes } from "../ir/elements.ts";
import type { Kernel, Memory } from "../ir/nodes.ts";
import { typeName } from "../ir/value.ts";
import { CFamilyDialect, directAddress, isDirect, storedElement } from "./c-family.ts";
import type { FloatFunction, Frame, Place, PrintedStore } from "./dialect.ts";
import { loadByLanes, storeByLanes } from "./lanewise-access.ts";
import { printAlone } from "./printer.ts";
import { call, group, scalar, type Type, unsupported, withElement } from "./syntax.ts";

const MOST_LANES = 16;

const TYPES: Readonly<Record<Element, string>> = {
  bool: "int",
  i8: "char",
  u8: "uchar",
  i16: "short",
  u16: "ushort",
  i32: "int",
  u32: "uint",
  i64: "long",
  u64: "ulong",
  f32: "float",
  f64: "double",
};

const RENAMED: Partial<Record<FloatFunction, string>> = { abs: "fabs", round: "rint", mulAdd: "fma" };

class OpenClDialect extends CFamilyDialect {
  protected readonly longSuffix = "L";
  protected readonly helperQualifier = "static inline";
  usesDouble = false;

  type(type: Type): string {
    const { element, lanes } = type;
    if (lanes > MOST_LANES) throw unsupported(`OpenCL C has no ${typeName(type)}: its vectors hold 16 lanes`);
    if (element === "f64") this.usesDouble = true;
    if (lanes > 1) return TYPES[element] + lanes;
    return element === "bool" ? "bool" : TYPES[element];
  }

  splat(type: Type, value: string): string {
    return this.vector(type, [value]);
  }

  vector(type: Type, scalars: readonly string[]): string {
    return call(
      `(${this.type(type)})`,
      scalars.map((value) => this.toLane(type, value)),
    );
  }

  lane(type: Type, vector: string, index: number): string {
    const lane = `${/^\w+$/.test(vector) ? vector : `(${vector})`}.s${index.toString(16)}`;
    return type.element === "bool" ? `${lane} != 0` : lane;
  }

  select(type: Type, condition: string, ifTrue: string, ifFalse: string): string {
    if (type.lanes > 1) return call("select", [ifFalse, ifTrue, this.maskFor(type, condition)]);
    return `${group(condition)} ? ${group(ifTrue)} : ${group(ifFalse)}`;
  }

  bitcast(from: Type, to: Type, value: string): string {
    return from.element === to.element ? value : `as_${this.type(to)}(${value})`;
  }

  cast(from: Type, to: Type, value: string): string {
    return from.element === to.element ? value : `convert_${this.type(to)}(${value})`;
  }

  floatFunction(op: FloatFunction, _type: Type, args: readonly string[]): string {
    return call(RENAMED[op] ?? op, args);
  }

  load(type: Type, place: Place): string {
    const stored = withElement(type, place.element);
    if (type.lanes > 1 && place.count === type.lanes && isDirect(place)) {
      return this.cast(stored, type, `vload${type.lanes}(0, ${directAddress(place)})`);
    }
    const element = scalar(place.element);
    return loadByLanes(this, type, place, (at) => this.cast(element, scalar(type.element), this.read(at)));
  }

  store(store: PrintedStore): string[] {
    const { place, type, values, saturate } = store;
    if (type.lanes === 1 || place.count !== type.lanes || !isDirect(place)) {
      return storeByLanes(this, store, (at, value) => this.write(at, value));
    }
    const stored = withElement(type, place.element);
    const value = saturate ? `convert_${this.type(stored)}_sat(${values[0]})` : this.cast(type, stored, values[0]);
    return [`vstore${type.lanes}(${value}, 0, ${directAddress(place)});`];
  }

  frame(name: string, kernel: Kernel, buffers: ReadonlyMap<Memory, string>): Frame {
    const typeOf = ({ element }: Memory): string => this.type(scalar(storedElement(element)));
    const parameters = kernel.parameters.map(
      (memory) =>
        `__global ${memory.role === "input" ? "const " : ""}${typeOf(memory)} *restrict ${buffers.get(memory)}`,
    );
    return {
      declaration: `__kernel void ${name}(${parameters.join(", ") || "void"})`,
      prologue: [
        `if (get_global_id(0) >= ${kernel.tasks}) return;`,
        "int task = (int)get_global_id(0);",
        ...kernel.scratch.map((memory) => `${typeOf(memory)} ${buffers.get(memory)}[${memory.length || 1}];`),
      ],
    };
  }

  /** Memory seen as another type is read and written as bytes, which may alias anything. */
  private bytesAt(place: Place): string {
    return this.byteAddress(place, `${place.memory.role === "scratch" ? "__private" : "__global"} uchar *`);
  }

  private read(place: Place): string {
    if (isDirect(place)) return `${place.buffer}[${place.index}]`;
    const size = elementBytes(place.element);
    const bytes = size === 1 ? `*(${this.bytesAt(place)})` : `vload${size}(0, ${this.bytesAt(place)})`;
    return `as_${this.type(scalar(place.element))}(${bytes})`;
  }

  private write(place: Place, value: string): string {
    if (isDirect(place)) return `${place.buffer}[${place.index}] = ${value};`;
    const size = elementBytes(place.element);
    if (size === 1) return `*(${this.bytesAt(place)}) = ${value};`;
    const element = `(${this.type(scalar(place.element))})${group(value)}`;
    return `vstore${size}(as_uchar${size}(${element}), 0, ${this.bytesAt(place)});`;
  }
}

/**
 * Prints a kernel as an OpenCL C 1.2 program. Its one kernel, `run_NAME`, takes a buffer for each parameter and
 * runs one task in each of at least `kernel.tasks` work-items.
 * @throws `Unsupported` for a vector of more than 16 lanes.
 */
export function printOpenCl(kernel: Kernel): string {
  const dialect = new OpenClDialect();
  const code = printAlone(dialect, kernel);
  const extension = dialect.usesDouble ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "";
  return `${extension}#pragma OPENCL FP_CONTRACT OFF\n\n${code}`;
}
