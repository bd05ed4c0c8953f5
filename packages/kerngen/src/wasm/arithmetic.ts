import { type Element, elementBytes, isFloat, isUnsigned } from "../ir/elements.ts";
import type { Op } from "../ir/nodes.ts";
import type { Target } from "../ir/target.ts";
import type { Value } from "../ir/value.ts";
import { type Assembler, laneBytes, wasmType } from "./assembler.ts";
import { movesOf, op, SCALAR_CONVERSIONS, SCALAR_OPS, simd, V128, VECTOR_CONVERSIONS, VECTOR_OPS } from "./opcodes.ts";

/** Puts one operand on the stack. */
export type Push = () => void;

/** What instruction selection needs from the function around it. */
export interface Emitter {
  readonly asm: Assembler;
  readonly target: Target;
  /** Puts a value on the stack. It may be called once for each use of the value. */
  push(value: Value): void;
  /** Computes a value now, and returns a way to push it any number of times. */
  pin(value: Value): Push;
}

/** Emits a value that is computed from its operands alone. */
export function emitArithmetic(emitter: Emitter, value: Value): void {
  const { asm } = emitter;
  const { args, element } = value;
  switch (value.op) {
    case "splat":
      emitLanes(asm, element, [() => emitter.push(args[0])]);
      return;
    case "vector":
      emitLanes(
        asm,
        element,
        args.map((arg) => () => emitter.push(arg)),
      );
      return;
    case "lane":
      emitter.push(args[0]);
      emitExtract(asm, element, value.detail as number);
      return;
    case "shuffle": {
      const size = laneBytes(element);
      const picks = (value.detail as number[]).map((pick) =>
        pick < value.lanes ? pick : pick - value.lanes + 16 / size,
      );
      pushAll(emitter, args).shuffle(size, picks);
      return;
    }
    case "dot":
      emitDot(emitter, value);
      return;
  }
  if (value.lanes > 1) {
    if (emitVector(emitter, value)) return;
    const pinned = args.map((arg) => emitter.pin(arg));
    const laneOf = (lane: number): Push[] =>
      args.map((arg, i) => () => {
        pinned[i]();
        emitExtract(asm, arg.element, lane);
      });
    const lanes = Array.from({ length: value.lanes }, (_, lane) => () => emitScalar(asm, value, laneOf(lane)));
    emitLanes(asm, element, lanes);
  } else {
    const reuses = value.op === "min" || value.op === "max" || isGuardedDivision(value);
    emitScalar(
      asm,
      value,
      args.map((arg) => (reuses ? emitter.pin(arg) : () => emitter.push(arg))),
    );
  }
}

function pushAll(emitter: Emitter, values: readonly Value[]): Assembler {
  for (let i = 0; i < values.length; i++) emitter.push(values[i]);
  return emitter.asm;
}

/** Builds a vector from scalars; from one, it fills every lane. A bool's 1 becomes a mask's -1. */
function emitLanes(asm: Assembler, element: Element, lanes: readonly Push[]): void {
  const { splat, extract } = movesOf(element);
  lanes.forEach((push, lane) => {
    push();
    if (element === "bool") asm.i32(-1).byte(op.i32_mul);
    if (lane === 0) asm.simd(splat);
    else asm.simd(extract + 1).byte(lane);
  });
}

function emitExtract(asm: Assembler, element: Element, lane: number): void {
  asm.simd(movesOf(element).extract).byte(lane);
  if (element === "bool") asm.i32(-1).byte(op.i32_mul);
}

function scalarOpcode(element: Element, name: Op): number {
  return SCALAR_OPS[element]?.[name] as number;
}

/** WebAssembly traps on a division by 0 and on the least integer over -1; the IR does not. */
function isGuardedDivision({ op: name, element, args }: Value): boolean {
  return (name === "div" || name === "rem") && !isFloat(element) && !(Number(args[1].literal) > 0);
}

function emitGuardedDivision(asm: Assembler, { op: name, element }: Value, [a, b]: readonly Push[]): void {
  const type = movesOf(element).type;
  const divisors = isUnsigned(element) || name === "rem" ? [0] : [0, -1];
  for (const divisor of divisors) {
    b();
    asm.scalarConstant(element, divisor).byte(scalarOpcode(element, "eq")).byte(op.if).byte(type);
    a();
    if (name === "div") asm.scalarConstant(element, divisor).byte(scalarOpcode(element, "mul"));
    asm.byte(op.else);
  }
  a();
  b();
  asm.byte(scalarOpcode(element, name));
  for (const _ of divisors) asm.byte(op.end);
}

function emitScalar(asm: Assembler, value: Value, operands: readonly Push[]): void {
  const { op: name, element } = value;
  const from = value.args[0].element;
  const [a, b, c] = operands;
  if (isGuardedDivision(value)) {
    emitGuardedDivision(asm, value, operands);
  } else if (name === "select") {
    for (const push of [b, c, a]) push();
    asm.byte(op.select);
  } else if (name === "min" || name === "max") {
    for (const push of name === "min" ? [a, b, a, b] : [a, b, b, a]) push();
    asm.byte(scalarOpcode(element, "lt")).byte(op.select);
  } else if (name === "mulAdd") {
    a();
    b();
    asm.byte(scalarOpcode(element, "mul"));
    c();
    asm.byte(scalarOpcode(element, "add"));
  } else {
    for (const push of operands) push();
    if (name === "convert") {
      const code = SCALAR_CONVERSIONS[from]?.[element];
      if (isFloat(from) && !isFloat(element)) asm.byte(op.trunc_sat);
      if (code !== undefined) asm.byte(code);
    } else if (name !== "bitcast") asm.byte(scalarOpcode(from, name));
    else if (isFloat(from) !== isFloat(element)) asm.byte(movesOf(element).reinterpretAs);
  }
}

/** Rearranges the 32-bit lanes of the vector on the stack. */
function permute(asm: Assembler, picks: readonly number[]): void {
  const copy = asm.local(V128);
  asm.tee(copy).get(copy).shuffle(4, picks);
}

/** Emits a vector operation that has SIMD instructions, and says whether it has. */
function emitVector(emitter: Emitter, value: Value): boolean {
  const { asm, target } = emitter;
  const { op: name, element, args } = value;
  const from = args[0].element;
  wasmType(args[0]);
  if (name === "bitcast") {
    emitter.push(args[0]);
  } else if (name === "select") {
    pushAll(emitter, [args[1], args[2], args[0]]);
    if (elementBytes(element) === 8) permute(asm, [0, 0, 1, 1]);
    asm.simd(target.fusedMultiplyAdd ? simd.i32x4_relaxed_laneselect : simd.bitselect);
  } else if (name === "mulAdd") {
    const codes = VECTOR_OPS[element] as Readonly<Record<Op, number>>;
    if (target.fusedMultiplyAdd) {
      pushAll(emitter, args).simd(element === "f32" ? simd.f32x4_relaxed_madd : simd.f64x2_relaxed_madd);
    } else {
      emitter.push(args[2]);
      pushAll(emitter, [args[0], args[1]]).simd(codes.mul).simd(codes.add);
    }
  } else if (name === "convert") {
    const code = VECTOR_CONVERSIONS[from]?.[element];
    if (code === undefined && (isFloat(from) || isFloat(element))) return false;
    emitter.push(args[0]);
    if (code !== undefined) asm.simd(code);
    else if (elementBytes(from) > elementBytes(element)) permute(asm, [0, 2]);
  } else {
    const code = VECTOR_OPS[from]?.[name];
    if (code === undefined) return false;
    if (name === "shl" || name === "shr") {
      if (args[1].literal === undefined) return false;
      emitter.push(args[0]);
      asm.i32(Number(BigInt(args[1].literal) & 63n));
    } else {
      // The pseudo-minimum keeps its first operand when either is NaN, and the IR's keeps its second.
      pushAll(emitter, name === "min" || name === "max" ? [args[1], args[0]] : args);
    }
    asm.simd(code);
    if (element === "bool" && elementBytes(from) === 8) permute(asm, [0, 2]);
  }
  return true;
}

function emitDot(emitter: Emitter, { args: [a, b, sum], detail: pairsFit }: Value): void {
  const { asm } = emitter;
  if (a.element === "i16") {
    pushAll(emitter, [sum, a, b]).simd(simd.i32x4_dot_i16x8_s).simd(simd.i32x4_add);
  } else if (a.element === emitter.target.byteDot && (a.element === "u8" || pairsFit)) {
    // On Arm, engines add pairs of products in 16 bits until a function is optimised, even where the core has SDOT.
    pushAll(emitter, [b, a, sum]).simd(simd.i32x4_relaxed_dot_add);
  } else {
    // The even bytes and then the odd ones, each widened in place to 16 bits.
    const pinned = [a, b].map((operand) => ({ push: emitter.pin(operand), unsigned: isUnsigned(operand.element) }));
    emitter.push(sum);
    for (const even of [true, false]) {
      for (const { push, unsigned } of pinned) {
        push();
        if (even) asm.i32(8).simd(simd.i16x8_shl);
        asm.i32(8).simd(unsigned ? simd.i16x8_shr_u : simd.i16x8_shr_s);
      }
      asm.simd(simd.i32x4_dot_i16x8_s).simd(simd.i32x4_add);
    }
  }
}
