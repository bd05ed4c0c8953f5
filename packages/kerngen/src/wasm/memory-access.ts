import { type Element, elementBytes, isUnsigned } from "../ir/elements.ts";
import type { Access, Store } from "../ir/nodes.ts";
import { constant, type Value } from "../ir/value.ts";
import type { Emitter, Push } from "./arithmetic.ts";
import { type Assembler, wasmType } from "./assembler.ts";
import { op, SCALAR_LOADS, SCALAR_OPS, SCALAR_STORES, simd, V128, VECTOR_OPS, WIDENING } from "./opcodes.ts";

/** Where an access goes: a local that holds a pointer, and a constant distance from it. */
export interface Place {
  readonly pointer: number;
  readonly offset: number;
}

/** Splits fewer than 16 bytes into falling powers of two, so that each piece is one lane of its own size. */
function pieces(bytes: number): { size: number; at: number }[] {
  return [8, 4, 2, 1].filter((size) => bytes & size).map((size) => ({ size, at: bytes & -(2 * size) }));
}

function loadBytes(asm: Assembler, { pointer, offset }: Place, bytes: number): void {
  if (bytes === 16) {
    asm.get(pointer).simd(simd.load).offset(offset);
    return;
  }
  const parts = pieces(bytes);
  for (const _ of parts) asm.get(pointer);
  if (bytes < 4) asm.vectorConstant("i32", 0);
  for (const { size, at } of parts) {
    if (at === 0 && size >= 4) asm.simd(size === 8 ? simd.load64_zero : simd.load32_zero).offset(offset);
    else
      asm
        .simd(simd.load8_lane + Math.log2(size))
        .offset(offset + at)
        .byte(at / size);
  }
}

function storeBytes(asm: Assembler, { pointer, offset }: Place, bytes: number, push: Push): void {
  asm.get(pointer);
  push();
  if (bytes === 16) {
    asm.simd(simd.store).offset(offset);
    return;
  }
  const parts = pieces(bytes);
  const copy = parts.length > 1 ? asm.local(V128) : undefined;
  for (const { size, at } of parts) {
    if (copy !== undefined) at === 0 ? asm.tee(copy) : asm.get(pointer).get(copy);
    asm
      .simd(simd.store8_lane + Math.log2(size))
      .offset(offset + at)
      .byte(at / size);
  }
}

export function emitLoad(asm: Assembler, value: Value, place: Place): void {
  const access = value.detail as Access;
  let { element } = access;
  if (wasmType(value) !== V128) {
    asm
      .get(place.pointer)
      .byte(SCALAR_LOADS[element] as number)
      .offset(place.offset);
    return;
  }
  const bytes = access.count * elementBytes(element);
  const nextWidening = (): (typeof WIDENING)[Element] =>
    elementBytes(element) < elementBytes(value.element) ? WIDENING[element] : undefined;
  let widening = nextWidening();
  if (widening && bytes === 8) {
    asm.get(place.pointer).simd(widening.load).offset(place.offset);
    element = widening.result;
  } else loadBytes(asm, place, bytes);
  for (widening = nextWidening(); widening; widening = nextWidening()) {
    asm.simd(widening.extend);
    element = widening.result;
  }
}

/** Loads one wide element into every lane. */
export function emitSplatLoad(asm: Assembler, element: Element, { pointer, offset }: Place): void {
  asm
    .get(pointer)
    .simd(elementBytes(element) === 8 ? simd.load64_splat : simd.load32_splat)
    .offset(offset);
}

export function emitStore(emitter: Emitter, { access, values, saturate }: Store, place: Place): void {
  const { asm } = emitter;
  const { element, count } = access;
  const size = elementBytes(element);
  const { lanes } = values[0];
  if (wasmType(values[0]) !== V128) {
    asm.get(place.pointer);
    emitter.push(values[0]);
    if (saturate) clampScalar(asm, element);
    asm.byte(SCALAR_STORES[element] as number).offset(place.offset);
  } else if (values[0].element === element) {
    storeBytes(asm, place, count * size, () => emitter.push(values[0]));
  } else if (lanes === 4) {
    storeBytes(asm, place, count * size, () => narrow(emitter, values, element, saturate));
  } else {
    values.forEach((value, i) => {
      const own = { pointer: place.pointer, offset: place.offset + i * lanes * size };
      storeBytes(asm, own, Math.min(lanes, count - i * lanes) * size, () =>
        narrow(emitter, [value], element, saturate),
      );
    });
  }
}

function clampScalar(asm: Assembler, element: Element): void {
  const span = 2 ** (8 * elementBytes(element));
  const least = isUnsigned(element) ? 0 : -span / 2;
  const [copy, less] = [asm.local(), SCALAR_OPS.i32?.lt as number];
  asm.tee(copy).i32(least).i32(least).get(copy).byte(less).byte(op.select);
  asm
    .tee(copy)
    .i32(least + span - 1)
    .get(copy)
    .i32(least + span - 1)
    .byte(less)
    .byte(op.select);
}

/** Packs i32x4 vectors into one. The instructions saturate, so wrapping is done by masking first. */
function narrow(emitter: Emitter, values: readonly Value[], element: Element, saturate: boolean): void {
  const { asm } = emitter;
  const unsigned = isUnsigned(element) || !saturate;
  const pack = (first: Push, second: Push | undefined, code: number): void => {
    first();
    if (second) second();
    else {
      const copy = asm.local(V128);
      asm.tee(copy).get(copy);
    }
    asm.simd(code);
  };
  const [a, b, c, d] = values.map((value) => (): void => {
    emitter.push(value);
    if (saturate) return;
    emitter.push(constant("i32", 2 ** (8 * elementBytes(element)) - 1, 4));
    asm.simd(VECTOR_OPS.i32?.and as number);
  });
  if (elementBytes(element) === 2) pack(a, b, unsigned ? simd.i16x8_narrow_u : simd.i16x8_narrow_s);
  else {
    const high = c && (() => pack(c, d, simd.i16x8_narrow_s));
    pack(() => pack(a, b, simd.i16x8_narrow_s), high, unsigned ? simd.i8x16_narrow_u : simd.i8x16_narrow_s);
  }
}
