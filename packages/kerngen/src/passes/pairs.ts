// 64-bit integers as two 32-bit halves. Where it can be, a low half is made of low halves alone, so that high ones die.
import type { KernelBuilder } from "../ir/builder.ts";
import { constant, type Value } from "../ir/value.ts";

/** The bits of a 64-bit scalar, as two u32 scalars. */
export interface Pair {
  readonly low: Value;
  readonly high: Value;
}

const WORD = 2 ** 32;
const word = (literal: number | bigint): Value => constant("u32", literal);

export function constantPair(bits: bigint): Pair {
  return { low: word(bits), high: word(bits >> 32n) };
}

/** Applies one function to the low halves and to the high halves. */
export function byHalves(a: Pair, b: Pair, combine: (x: Value, y: Value) => Value): Pair {
  return { low: combine(a.low, b.low), high: combine(a.high, b.high) };
}

export function choose(condition: Value, a: Pair, b: Pair): Pair {
  return byHalves(a, b, (x, y) => condition.select(x, y));
}

export function add(a: Pair, b: Pair): Pair {
  const low = a.low.add(b.low);
  return { low, high: a.high.add(b.high).add(low.lt(a.low).to("u32")) };
}

export function subtract(a: Pair, b: Pair): Pair {
  return { low: a.low.sub(b.low), high: a.high.sub(b.high).sub(a.low.lt(b.low).to("u32")) };
}

/** The high half of the product of two words, from products of 16 bits. */
function productHigh(a: Value, b: Value): Value {
  const [aLow, aHigh, bLow, bHigh] = [a.and(0xffff), a.shr(16), b.and(0xffff), b.shr(16)];
  const first = aHigh.mul(bLow).add(aLow.mul(bLow).shr(16));
  const second = aLow.mul(bHigh).add(first.and(0xffff));
  return aHigh.mul(bHigh).add(first.shr(16)).add(second.shr(16));
}

export function multiply(a: Pair, b: Pair): Pair {
  return { low: a.low.mul(b.low), high: productHigh(a.low, b.low).add(a.low.mul(b.high)).add(a.high.mul(b.low)) };
}

export function isEqual(a: Pair, b: Pair): Value {
  return a.low.eq(b.low).and(a.high.eq(b.high));
}

export function isLess(a: Pair, b: Pair, isSigned: boolean): Value {
  const isHighLess = isSigned ? a.high.bitcast("i32").lt(b.high.bitcast("i32")) : a.high.lt(b.high);
  return isHighLess.or(a.high.eq(b.high).and(a.low.lt(b.low)));
}

function isNegative({ high }: Pair): Value {
  return high.bitcast("i32").lt(0);
}

function negateIf(condition: Value, x: Pair): Pair {
  return choose(condition, subtract(constantPair(0n), x), x);
}

function magnitudeOf(x: Pair, isSigned: boolean): Pair {
  return isSigned ? negateIf(isNegative(x), x) : x;
}

/** Picks the shift by whole words, without a selection if the count is a constant. */
function byCount(count: Value, near: Pair, far: Pair): Pair {
  if (count.literal === undefined) return choose(count.and(32).eq(0), near, far);
  return Number(count.literal) & 32 ? far : near;
}

/** Shifts left by a u32 modulo 64. The bits that cross move in two steps, since no word shifts by 32. */
export function shiftLeft({ low, high }: Pair, count: Value): Pair {
  const moved = low.shl(count);
  const crossing = low.shr(1).shr(count.not());
  return byCount(count, { low: moved, high: high.shl(count).or(crossing) }, { low: word(0), high: moved });
}

/** Shifts right by a u32 modulo 64. */
export function shiftRight({ low, high }: Pair, count: Value, isSigned: boolean): Pair {
  const moved = isSigned ? high.bitcast("i32").shr(count.bitcast("i32")).bitcast("u32") : high.shr(count);
  const fill = isSigned ? signOf(high) : word(0);
  const crossing = high.shl(1).shl(count.not());
  return byCount(count, { low: low.shr(count).or(crossing), high: moved }, { low: moved, high: fill });
}

/** A word's highest bit, in all 32. */
function signOf(x: Value): Value {
  return x.bitcast("i32").shr(31).bitcast("u32");
}

interface Division {
  readonly quotient: Pair;
  readonly remainder: Pair;
}

function pairVariable(k: KernelBuilder, first: Pair): { get(): Pair; set(value: Pair): void } {
  const [low, high] = [k.variable(first.low), k.variable(first.high)];
  return {
    get: () => ({ low: low.get(), high: high.get() }),
    set: (value) => {
      low.set(value.low);
      high.set(value.high);
    },
  };
}

function divideUnsigned(k: KernelBuilder, a: Pair, b: Pair): Division {
  // These are right if both fit a word, and also for a divisor of 0.
  const quotient = pairVariable(k, { low: a.low.div(b.low), high: word(0) });
  const remainder = pairVariable(k, { low: a.low.rem(b.low), high: a.high });
  k.if(a.high.or(b.high).ne(0).and(b.low.or(b.high).ne(0)), () => {
    // The dividend's bits leave this variable at the top as the quotient's come in.
    quotient.set(a);
    remainder.set(constantPair(0n));
    k.loop(64, () => {
      const bits = quotient.get();
      const doubled = ({ low, high }: Pair, bit: Value): Pair => ({
        low: low.shl(1).or(bit),
        high: high.shl(1).or(low.shr(31)),
      });
      const rest = doubled(remainder.get(), bits.high.shr(31));
      const fits = isLess(rest, b, false).not();
      remainder.set(choose(fits, subtract(rest, b), rest));
      quotient.set(doubled(bits, fits.to("u32")));
    });
  });
  return { quotient: quotient.get(), remainder: remainder.get() };
}

/** The IR's `div` and `rem`. It writes statements into the present block. */
export function divide(k: KernelBuilder, a: Pair, b: Pair, isSigned: boolean): Division {
  const result = divideUnsigned(k, magnitudeOf(a, isSigned), magnitudeOf(b, isSigned));
  if (!isSigned) return result;
  return {
    quotient: negateIf(isNegative(a).xor(isNegative(b)), result.quotient),
    remainder: negateIf(isNegative(a), result.remainder),
  };
}

/** An i32, u32 or f32 as a 64-bit integer, by the rules of `Value.to`. */
export function toPair(x: Value, isSigned: boolean): Pair {
  if (x.element !== "f32") return { low: x.bitcast("u32"), high: x.element === "i32" ? signOf(x) : word(0) };
  const size = isSigned ? x.abs() : x;
  const high = size.mul(1 / WORD).to("u32");
  const whole = { low: high.to("f32").mulAdd(-WORD, size).to("u32"), high };
  if (!isSigned) return choose(x.ge(2 ** 64), constantPair(-1n), whole);
  const limit = choose(x.lt(0), constantPair(1n << 63n), constantPair((1n << 63n) - 1n));
  return choose(size.ge(2 ** 63), limit, negateIf(x.lt(0), whole));
}

/** The f32 nearest to a 64-bit integer. */
export function toFloat(x: Pair, isSigned: boolean): Value {
  const size = magnitudeOf(x, isSigned);
  // The high half's length in bits, or one more. The word that is left after dropping as many has bits to spare.
  const dropped = size.high.to("f32").bitcast("i32").shr(23).sub(126).max(0).bitcast("u32");
  const kept = shiftRight(size, dropped, false);
  // A last bit for all that was dropped keeps a near tie from becoming a tie.
  const sticky = isEqual(shiftLeft(kept, dropped), size).not().to("u32");
  const result = kept.low.or(sticky).to("f32").mul(dropped.add(127).shl(23).bitcast("f32"));
  return isSigned ? isNegative(x).select(result.neg(), result) : result;
}
