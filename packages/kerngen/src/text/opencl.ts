import { type Element, elementBytes } from "../ir/elements.ts";
import type { Kernel, Memory, SubgroupFact } from "../ir/nodes.ts";
import { typeName } from "../ir/value.ts";
import { CFamilyDialect, directAddress, isDirect, storedElement } from "./c-family.ts";
import type { Cooperation, FloatFunction, Frame, Place, PrintedStore } from "./dialect.ts";
import { loadByLanes, storeByLanes } from "./lanewise-access.ts";
import { printAlone } from "./printer.ts";
import { call, group, scalar, sequence, type Type, unsupported, withElement } from "./syntax.ts";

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
  f16: "half",
  f32: "float",
  f64: "double",
};

const RENAMED: Partial<Record<FloatFunction, string>> = { abs: "fabs", round: "rint", mulAdd: "fma" };

const SUBGROUP_FUNCTIONS: Readonly<Record<SubgroupFact, string>> = {
  id: "get_sub_group_id",
  count: "get_num_sub_groups",
  member: "get_sub_group_local_id",
  size: "get_max_sub_group_size",
};

function addressSpace({ role, isUniform }: Memory): string {
  if (role === "scratch") return "__private";
  if (role === "shared") return "__local";
  return isUniform ? "__constant" : "__global";
}

class OpenClDialect extends CFamilyDialect {
  protected readonly longSuffix = "L";
  protected readonly helperQualifier = "static inline";
  readonly extensions = new Set<string>();

  type(type: Type): string {
    const { element, lanes } = type;
    if (lanes > MOST_LANES) throw unsupported(`OpenCL C has no ${typeName(type)}: its vectors hold 16 lanes`);
    if (element === "f64") this.extensions.add("cl_khr_fp64");
    if (element === "f16") this.extensions.add("cl_khr_fp16");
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
        `${addressSpace(memory)} ${memory.role === "input" ? "const " : ""}${typeOf(memory)} *restrict ${buffers.get(memory)}`,
    );
    const array = (memory: Memory): string => `${typeOf(memory)} ${buffers.get(memory)}[${memory.length || 1}];`;
    const { workgroupSize } = kernel;
    const position = workgroupSize ? "get_group_id(1) * get_num_groups(0) + get_group_id(0)" : "get_global_id(0)";
    return {
      globals: workgroupSize ? [`__attribute__((reqd_work_group_size(${workgroupSize}, 1, 1)))`] : undefined,
      declaration: `__kernel void ${name}(${parameters.join(", ") || "void"})`,
      prologue: [
        ...kernel.shared.map((memory) => `__local ${array(memory)}`),
        `if (${position} >= ${kernel.tasks}) return;`,
        `int task = (int)${group(position)};`,
        ...(workgroupSize ? ["int member = (int)get_local_id(0);"] : []),
        ...kernel.scratch.map(array),
      ],
    };
  }

  override cooperation(): Cooperation {
    return {
      barrier: "barrier(CLK_LOCAL_MEM_FENCE);",
      subgroup: (fact) => `(int)${this.subgroupCall(SUBGROUP_FUNCTIONS[fact])}`,
      across: (op, type, value) => {
        const reduce = (operand: string): string => this.subgroupCall(`sub_group_reduce_${op}`, operand);
        if (type.lanes === 1) return reduce(value);
        const lanes = sequence(type.lanes, (lane) => reduce(this.lane(type, "a", lane)));
        const body = (): string[] => [`return ${this.vector(type, lanes)};`];
        const name = `${op}_across_${typeName(type)}`;
        return this.invoke({ name, result: type, parameters: { a: type }, body }, [value]);
      },
    };
  }

  private subgroupCall(name: string, ...args: string[]): string {
    this.extensions.add("cl_khr_subgroups");
    return call(name, args);
  }

  /** Memory seen as another type is read and written as bytes, which may alias anything. */
  private bytesAt(place: Place): string {
    return this.byteAddress(place, `${addressSpace(place.memory)} uchar *`);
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
 * runs one task in each of at least `kernel.tasks` work-items, or work-groups if it has a `workgroupSize`.
 * @throws `Unsupported` for a vector of more than 16 lanes.
 */
export function printOpenCl(kernel: Kernel): string {
  const dialect = new OpenClDialect();
  const code = printAlone(dialect, kernel);
  const extensions = [...dialect.extensions].map((name) => `#pragma OPENCL EXTENSION ${name} : enable\n`);
  return `${extensions.join("")}#pragma OPENCL FP_CONTRACT OFF\n\n${code}`;
}
