import { KernletError } from "@kernlet/tensor-types";
import { type Element, elementBytes } from "../ir/elements.ts";
import { typeName } from "../ir/value.ts";
import { join, unsigned, writeSigned, writeSigned64, writeUnsigned } from "./encoding.ts";
import { F32, F64, I32, movesOf, op, simd, V128 } from "./opcodes.ts";

/** Engines refuse a function with more locals than this. */
const MOST_LOCALS = 50_000;

/** The bytes of a lane. A bool vector is a mask of 32-bit lanes. */
export function laneBytes(element: Element): number {
  return element === "bool" ? 4 : elementBytes(element);
}

export function lacking(what: string): KernletError {
  return new KernletError("Unsupported", `WebAssembly has no ${what}`);
}

/** The WebAssembly type that holds such a value. A short vector lies in the low lanes, and the rest is undefined. */
export function wasmType(type: { readonly element: Element; readonly lanes: number }): number {
  if (type.element === "f16") throw lacking("f16");
  if (type.lanes === 1) return movesOf(type.element).type;
  if (type.lanes * laneBytes(type.element) <= 16) return V128;
  throw lacking(`${typeName(type)}: its vectors hold 128 bits`);
}

const view = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8));

/** Appends a literal as often as it fits in `length` bytes. */
function writeLiteral(code: number[], element: Element, literal: number | bigint, length: number): void {
  if (element === "f32") view.setFloat32(0, Number(literal), true);
  else if (element === "f64") view.setFloat64(0, Number(literal), true);
  else if (typeof literal === "bigint") view.setBigUint64(0, literal, true);
  else view.setInt32(0, element === "bool" ? -literal : literal, true);
  for (let at = 0, size = laneBytes(element); at < length; at++) code.push(view.getUint8(at % size));
}

/** Collects the locals and instructions of one function. */
export class Assembler {
  private readonly prologue: number[] = [];
  private code: number[] = [];
  private readonly localTypes: number[] = [];
  private readonly vectorConstants = new Map<string, number>();
  private readonly parameterCount: number;

  constructor(parameterCount: number) {
    this.parameterCount = parameterCount;
  }

  byte(code: number): this {
    this.code.push(code);
    return this;
  }

  /** An instruction with one unsigned immediate, such as a local's index. */
  immediate(code: number, immediate: number): this {
    if (immediate < 128) this.code.push(code, immediate);
    else writeUnsigned(this.byte(code).code, immediate);
    return this;
  }

  simd(code: number): this {
    return this.immediate(op.simd, code);
  }

  /** The immediate of a load or store, promising no alignment. */
  offset(offset: number): this {
    return this.immediate(0, offset);
  }

  /** Picks lanes of `size` bytes from two vectors. Lanes past the end of `picks` repeat the pattern. */
  shuffle(size: number, picks: readonly number[]): this {
    this.simd(simd.shuffle);
    for (let at = 0; at < 16; at++) this.code.push(picks[Math.floor(at / size) % picks.length] * size + (at % size));
    return this;
  }

  local(type: number = I32): number {
    return this.parameterCount + this.localTypes.push(type) - 1;
  }

  get(local: number): this {
    return this.immediate(op.local_get, local);
  }

  set(local: number): this {
    return this.immediate(op.local_set, local);
  }

  tee(local: number): this {
    return this.immediate(op.local_tee, local);
  }

  /** Moves the top of the stack into a new local. */
  save(type: number = I32): number {
    const local = this.local(type);
    this.set(local);
    return local;
  }

  i32(value: number): this {
    this.code.push(op.i32_const);
    writeSigned(this.code, value);
    return this;
  }

  scalarConstant(element: Element, literal: number | bigint): this {
    const { type } = movesOf(element);
    if (type === I32) return this.i32(Number(literal));
    if (type === F32) writeLiteral(this.byte(op.f32_const).code, element, literal, 4);
    else if (type === F64) writeLiteral(this.byte(op.f64_const).code, element, literal, 8);
    else writeSigned64(this.byte(op.i64_const).code, BigInt(literal));
    return this;
  }

  /** Engines build a vector constant in several instructions, so all but zero are made once, before any loop. */
  vectorConstant(element: Element, literal: number | bigint): this {
    const make = (): void => writeLiteral(this.simd(simd.const).code, element, literal, 16);
    if (Object.is(literal, 0)) {
      make();
      return this;
    }
    const key = `${element} ${literal}`;
    const local = this.vectorConstants.get(key) ?? this.atStart(V128, make);
    this.vectorConstants.set(key, local);
    return this.get(local);
  }

  /** A new local, which `compute` fills when the function starts. */
  atStart(type: number, compute: () => void): number {
    const { code } = this;
    this.code = this.prologue;
    compute();
    const local = this.save(type);
    this.code = code;
    return local;
  }

  /** The function's entry in the code section. */
  finish(): Uint8Array {
    if (this.parameterCount + this.localTypes.length > MOST_LOCALS) {
      throw new KernletError("Unsupported", `WebAssembly allows a kernel ${MOST_LOCALS} named values: unroll less`);
    }
    const locals = unsigned(this.localTypes.length);
    for (const type of this.localTypes) locals.push(1, type);
    const length = locals.length + this.prologue.length + this.code.length + 1;
    return join([unsigned(length), locals, this.prologue, this.code, [op.end]]);
  }
}
