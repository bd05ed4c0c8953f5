import { type Element, elementBytes, isNarrow } from "../ir/elements.ts";
import type { Access, Comparison, Kernel, Memory, Reduction, Statement, SubgroupFact } from "../ir/nodes.ts";
import { liveStatements } from "../ir/statements.ts";
import { typeName } from "../ir/value.ts";
import {
  COMPARISONS,
  type Cooperation,
  Dialect,
  type FloatFunction,
  type Frame,
  type Helper,
  type Place,
  type PrintedStore,
} from "./dialect.ts";
import { printFunction } from "./printer.ts";
import {
  call,
  floatDigits,
  group,
  identifierPart,
  infix,
  roundToHalf,
  scalar,
  type Type,
  unsupported,
} from "./syntax.ts";
import { arrayType, loadFrom, storeInto } from "./wgsl-access.ts";
import { Layouts } from "./wgsl-layouts.ts";

const WORKGROUP_SIZE = 64;
const MOST_LANES = 4;

const SUBGROUP_BUILTINS: Readonly<Record<SubgroupFact, string>> = {
  id: "subgroup_id",
  count: "num_subgroups",
  member: "subgroup_invocation_id",
  size: "subgroup_size",
};

const REDUCTIONS: Readonly<Record<Reduction, string>> = { add: "subgroupAdd", max: "subgroupMax", min: "subgroupMin" };

class WgslDialect extends Dialect {
  readonly wrapsSigned = true;
  readonly hasBoolVectors = true;
  /** What the module has to start with. */
  readonly directives = new Set<string>();
  private readonly statements: readonly Statement[];
  private readonly layouts: Layouts;

  constructor(kernel: Kernel, hasVectorArrays: boolean) {
    super();
    this.statements = liveStatements(kernel);
    this.layouts = new Layouts(this.statements, hasVectorArrays);
  }

  type(type: Type): string {
    const { element, lanes } = type;
    if (isNarrow(element) || elementBytes(element) === 8 || lanes > MOST_LANES) {
      throw unsupported(`WGSL has no ${typeName(type)}: its values are up to 4 lanes of bool, i32, u32, f16 or f32`);
    }
    if (element === "f16") this.directives.add("enable f16;");
    return lanes === 1 ? element : `vec${lanes}<${element}>`;
  }

  literal(element: Element, literal: number | bigint): string {
    if (this.type(scalar(element)) === "bool") return literal ? "true" : "false";
    const value = Number(literal);
    if (element === "f16") {
      const half = roundToHalf(value);
      if (Number.isFinite(half)) return `${floatDigits("f64", half)}h`;
      const bits = Number.isNaN(half) ? "0x7e00u" : half > 0 ? "0x7c00u" : "0xfc00u";
      return `bitcast<vec2<f16>>(${this.atRunTime(scalar("u32"), bits)}).x`;
    }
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

  compare(op: Comparison, type: Type, left: string, right: string): string {
    // On some drivers, a NaN is neither equal nor unequal to anything.
    if (op === "ne" && type.element === "f32") return `!(${infix(left, COMPARISONS.eq, right)})`;
    return infix(left, COMPARISONS[op], right);
  }

  select(_type: Type, condition: string, ifTrue: string, ifFalse: string): string {
    return call("select", [ifFalse, ifTrue, condition]);
  }

  bitcast(from: Type, to: Type, value: string): string {
    return from.element === to.element ? value : `bitcast<${this.type(to)}>(${value})`;
  }

  cast(from: Type, to: Type, value: string): string {
    if (from.element !== "u32" || to.element !== "f32") return call(this.type(to), [value]);
    // Some drivers round twice from 2^31 up. Each of the halves is exact, so their sum rounds once.
    const halves = [0xffff0000, 0xffff].map((mask) => call(this.type(to), [`a & ${this.constant(from, mask)}`]));
    const body = (): string[] => [`return ${halves.join(" + ")};`];
    return this.invoke({ name: `float_of_${typeName(from)}`, result: to, parameters: { a: from }, body }, [value]);
  }

  floatFunction(op: FloatFunction, _type: Type, args: readonly string[]): string {
    return call(op === "mulAdd" ? "fma" : op, args);
  }

  override unitOf(access: Access): number {
    return this.layouts.unitOf(access);
  }

  load(type: Type, place: Place): string {
    return loadFrom(this, this.layouts.of(place.memory), type, place);
  }

  store(store: PrintedStore): string[] {
    return storeInto(this, this.layouts.of(store.place.memory), store);
  }

  override cooperation(): Cooperation {
    return {
      barrier: "workgroupBarrier();",
      subgroup: (fact) => `i32(${SUBGROUP_BUILTINS[fact]})`,
      across: (op, _type, value) => {
        // WGSL's analysis cannot tell that a branch on a subgroup's id keeps its lanes together.
        this.directives.add("enable subgroups;").add("diagnostic(off, subgroup_uniformity);");
        return call(REDUCTIONS[op], [value]);
      },
    };
  }

  frame(name: string, kernel: Kernel, buffers: ReadonlyMap<Memory, string>): Frame {
    const variable = (memory: Memory): string =>
      `${buffers.get(memory)}: ${arrayType(this, this.layouts.of(memory), memory)};`;
    const bindings = kernel.parameters.map((memory) => {
      const space = memory.isUniform ? "uniform" : `storage, ${memory.role === "input" ? "read" : "read_write"}`;
      return `@group(0) @binding(${memory.position}) var<${space}> ${variable(memory)}`;
    });
    const { workgroupSize } = kernel;
    const builtins = [
      `@builtin(${workgroupSize ? "workgroup_id" : "global_invocation_id"}) id: vec3<u32>`,
      "@builtin(num_workgroups) groups: vec3<u32>",
      ...(workgroupSize ? ["@builtin(local_invocation_index) local_index: u32", ...this.subgroupBuiltins()] : []),
    ];
    return {
      globals: [
        ...bindings,
        ...kernel.shared.map((memory) => `var<workgroup> ${variable(memory)}`),
        "",
        `@compute @workgroup_size(${workgroupSize ?? WORKGROUP_SIZE})`,
      ],
      declaration: `fn ${call(name, builtins)}`,
      prologue: [
        `let position = id.y * groups.x${workgroupSize ? "" : ` * ${WORKGROUP_SIZE}`} + id.x;`,
        `if (position >= ${kernel.tasks}) { return; }`,
        "let task = i32(position);",
        ...(workgroupSize ? ["let member = i32(local_index);"] : []),
        ...kernel.scratch.map((memory) => `var ${variable(memory)}`),
      ],
    };
  }

  private subgroupBuiltins(): string[] {
    const facts = new Set(
      this.statements.flatMap((item) => (item.op === "subgroup" ? (item.detail as SubgroupFact) : [])),
    );
    if (facts.size > 0) this.directives.add("enable subgroups;");
    if (facts.has("id") || facts.has("count")) this.directives.add("requires subgroup_id;");
    return [...facts].map((fact) => `@builtin(${SUBGROUP_BUILTINS[fact]}) ${SUBGROUP_BUILTINS[fact]}: u32`);
  }

  protected helperDeclaration({ name, result, parameters }: Helper): string {
    const list = Object.entries(parameters).map(([parameter, type]) => `${parameter}: ${this.type(type as Type)}`);
    return `fn ${call(name, list)} -> ${this.type(result as Type)}`;
  }
}

/** A WGSL module with one entry point. Vector arrays need every buffer to be padded to 16 bytes. */
export function printShader(kernel: Kernel, entryPoint: string, hasVectorArrays: boolean): string {
  const dialect = new WgslDialect(kernel, hasVectorArrays);
  const code = printFunction(dialect, kernel, entryPoint);
  return [...dialect.directives, dialect.definitions.text + code].join("\n");
}

/**
 * Prints a kernel as a WGSL module. Its one entry point, `run_NAME`, has parameter `i` at binding `i` of group 0,
 * and runs 64 tasks in each workgroup, or one if it has a `workgroupSize`.
 * @throws `Unsupported` for 64-bit types, vectors of 8- or 16-bit integers, and more than 4 lanes.
 */
export function printWgsl(kernel: Kernel): string {
  return printShader(kernel, `run_${identifierPart(kernel.name)}`, false);
}
