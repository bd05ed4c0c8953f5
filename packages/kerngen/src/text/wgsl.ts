import { type Element, elementBytes, isNarrow, isUnsigned } from "../ir/elements.ts";
import type { Comparison, Kernel, Memory } from "../ir/nodes.ts";
import { typeName } from "../ir/value.ts";
import {
  COMPARISONS,
  Dialect,
  type FloatFunction,
  type Frame,
  type Helper,
  type Place,
  type PrintedStore,
} from "./dialect.ts";
import { loadByLanes, storeByLanes } from "./lanewise-access.ts";
import { printAlone } from "./printer.ts";
import { call, floatDigits, group, infix, scalar, type Type, unsupported } from "./syntax.ts";

const WORKGROUP_SIZE = 64;
const MOST_LANES = 4;

/** Memory of 8- or 16-bit elements is an array of 32-bit words. */
function isPacked({ element }: Memory): boolean {
  return elementBytes(element) < 4;
}

/** Tasks that write neighbouring narrow elements share a word. */
function isAtomic(memory: Memory): boolean {
  return isPacked(memory) && memory.role === "output";
}

function wordType(memory: Memory): Type {
  return scalar(isPacked(memory) ? "u32" : memory.element);
}

/** The word that holds an element, and for a narrow one the first bit and the number of bits within it. */
function locate({ buffer, index, element }: Place): { word: string; bits: string } {
  const width = 8 * elementBytes(element);
  if (width === 32) return { word: `${buffer}[${index}]`, bits: "" };
  const perWord = 32 / width;
  return { word: `${buffer}[${group(index)} / ${perWord}]`, bits: `u32(${index}) % ${perWord} * ${width}, ${width}` };
}

class WgslDialect extends Dialect {
  readonly wrapsSigned = true;
  readonly hasBoolVectors = true;

  type(type: Type): string {
    const { element, lanes } = type;
    if (isNarrow(element) || elementBytes(element) === 8 || lanes > MOST_LANES) {
      throw unsupported(`WGSL has no ${typeName(type)}: its values are up to 4 lanes of bool, i32, u32 or f32`);
    }
    return lanes === 1 ? element : `vec${lanes}<${element}>`;
  }

  literal(element: Element, literal: number | bigint): string {
    if (this.type(scalar(element)) === "bool") return literal ? "true" : "false";
    const value = Number(literal);
    if (element !== "f32") return value === -(2 ** 31) ? `i32(${value})` : `${value}${element[0]}`;
    // Nine digits of the greatest float lie beyond it, which WGSL refuses.
    if (Number.isFinite(value)) return `${floatDigits(Math.abs(value) > 3e38 ? "f64" : "f32", value)}f`;
    const bits = Number.isNaN(value) ? "0x7fc00000u" : value > 0 ? "0x7f800000u" : "0xff800000u";
    return `bitcast<f32>(${this.atRunTime(scalar("u32"), bits)})`;
  }

  override constant(type: Type, literal: number | bigint): string {
    this.type(type);
    return super.constant(type, literal);
  }

  override atRunTime(type: Type, constant: string): string {
    const name = `at_run_time_${typeName(type)}`;
    return this.invoke({ name, result: type, parameters: { a: type }, body: () => ["return a;"] }, [constant]);
  }

  declare(_type: Type, name: string, value: string, mutable: boolean = false): string {
    return `${mutable ? "var" : "let"} ${name} = ${value}`;
  }

  /** This also keeps an unused buffer in the layout that WebGPU derives. */
  discard(name: string): string {
    return `_ = &${name};`;
  }

  splat(type: Type, value: string): string {
    return this.vector(type, [value]);
  }

  vector(type: Type, scalars: readonly string[]): string {
    return call(this.type(type), scalars);
  }

  lane(_type: Type, vector: string, index: number): string {
    return `${group(vector)}.${"xyzw"[index]}`;
  }

  compare(op: Comparison, _type: Type, left: string, right: string): string {
    return infix(left, COMPARISONS[op], right);
  }

  select(_type: Type, condition: string, ifTrue: string, ifFalse: string): string {
    return call("select", [ifFalse, ifTrue, condition]);
  }

  bitcast(from: Type, to: Type, value: string): string {
    return from.element === to.element ? value : `bitcast<${this.type(to)}>(${value})`;
  }

  cast(_from: Type, to: Type, value: string): string {
    return call(this.type(to), [value]);
  }

  floatFunction(op: FloatFunction, _type: Type, args: readonly string[]): string {
    return call(op === "mulAdd" ? "fma" : op, args);
  }

  load(type: Type, place: Place): string {
    const { memory, element } = place;
    const lane = scalar(type.element);
    return loadByLanes(this, type, place, (at) => {
      const { word, bits } = locate(at);
      const content = isAtomic(memory) ? `atomicLoad(&${word})` : word;
      if (!bits) return this.bitcast(wordType(memory), lane, content);
      const extended = scalar(isUnsigned(element) ? "u32" : "i32");
      return this.bitcast(extended, lane, `extractBits(${this.bitcast(wordType(memory), extended, content)}, ${bits})`);
    });
  }

  store(store: PrintedStore): string[] {
    const { memory, element } = store.place;
    if (isNarrow(element) && !isPacked(memory)) {
      throw unsupported(`WGSL cannot store ${element} into ${memory.element} memory`);
    }
    return storeByLanes(this, store, (at, value) => {
      const { word, bits } = locate(at);
      const content = this.bitcast(scalar(store.type.element), wordType(memory), value);
      if (!isAtomic(memory)) return `${word} = ${bits ? `insertBits(${word}, ${content}, ${bits})` : content};`;
      if (!bits) return `atomicStore(&${word}, ${content});`;
      // Flipping the bits that differ leaves the other elements of the word alone, whoever writes them meanwhile.
      return `atomicXor(&${word}, insertBits(0u, extractBits(atomicLoad(&${word}), ${bits}) ^ ${group(content)}, ${bits}));`;
    });
  }

  frame(name: string, kernel: Kernel, buffers: ReadonlyMap<Memory, string>): Frame {
    const bindings = kernel.parameters.map((memory) => {
      const access = memory.role === "input" ? "read" : "read_write";
      const word = isAtomic(memory) ? "atomic<u32>" : this.type(wordType(memory));
      return `@group(0) @binding(${memory.position}) var<storage, ${access}> ${buffers.get(memory)}: array<${word}>;`;
    });
    const scratch = kernel.scratch.map((memory) => {
      const words = Math.ceil(((memory.length ?? 0) * elementBytes(memory.element)) / 4);
      return `var ${buffers.get(memory)}: array<${this.type(wordType(memory))}, ${words || 1}>;`;
    });
    return {
      globals: [...bindings, "", `@compute @workgroup_size(${WORKGROUP_SIZE})`],
      declaration: `fn ${name}(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>)`,
      prologue: [
        `let position = id.y * groups.x * ${WORKGROUP_SIZE} + id.x;`,
        `if (position >= ${kernel.tasks}) { return; }`,
        "let task = i32(position);",
        ...scratch,
      ],
    };
  }

  protected helperDeclaration({ name, result, parameters }: Helper): string {
    const list = Object.entries(parameters).map(([parameter, type]) => `${parameter}: ${this.type(type as Type)}`);
    return `fn ${call(name, list)} -> ${this.type(result as Type)}`;
  }
}

/**
 * Prints a kernel as a WGSL module. Its one entry point, `run_NAME`, has parameter `i` at binding `i` of group 0,
 * and runs 64 tasks in each workgroup.
 * @throws `Unsupported` for 64-bit types, vectors of 8- or 16-bit lanes, and more than 4 lanes.
 */
export function printWgsl(kernel: Kernel): string {
  return printAlone(new WgslDialect(), kernel);
}
