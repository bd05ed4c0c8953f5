import { checkElement, checkLanes, type Element, elementBytes, invalidKernel, isFloat, isNarrow } from "./elements.ts";
import type { Access, Arithmetic, Block, Comparison, Op, Reduction, Slot, SubgroupFact } from "./nodes.ts";
import { checkOperation, foldIndices, normalizeLiteral } from "./rules.ts";
import { activeScope, checkInScope } from "./scope.ts";

/** A value, or a literal that takes the type of the value beside it. */
export type ValueLike = Value | number | bigint;

/**
 * A constant's literal, a lane number, a shuffle's lanes, a load's access, the variable that is read, `pairsFit`, or
 * what is asked of a subgroup.
 */
type Detail = number | bigint | boolean | readonly number[] | Access | Slot | SubgroupFact | Reduction | undefined;

const NONE: readonly Value[] = [];

/**
 * A scalar or a vector in a kernel. Values never change; each method gives a new one, lane by lane, and a scalar
 * beside a vector stands for all of its lanes. Integer arithmetic wraps.
 */
export class Value {
  declare readonly element: Element;
  /** 1 for a scalar. */
  declare readonly lanes: number;
  /** @internal */
  declare readonly op: Op;
  /** @internal */
  declare readonly args: readonly Value[];
  /** @internal */
  declare readonly detail: Detail;
  /** @internal Where it is computed. Constants belong to no block. */
  declare readonly block: Block | undefined;
  /** @internal */
  declare readonly id: number;
  declare private splatted: Value | undefined;

  /** @internal */
  constructor(op: Op, element: Element, lanes: number, args: readonly Value[], detail?: Detail, block?: Block) {
    this.op = op;
    this.element = element;
    this.lanes = lanes;
    this.args = args;
    this.detail = detail;
    this.block = block;
    this.id = block ? activeScope().nextId++ : -1;
    this.splatted = undefined;
  }

  /** The number that every lane holds, if it is known while building. */
  get literal(): number | bigint | undefined {
    return this.op === "constant" ? (this.detail as number | bigint) : undefined;
  }

  /** The sum. */
  add(other: ValueLike): Value {
    return arithmetic("add", this, other);
  }
  /** The difference. */
  sub(other: ValueLike): Value {
    return arithmetic("sub", this, other);
  }
  /** The product. */
  mul(other: ValueLike): Value {
    return arithmetic("mul", this, other);
  }
  /** The quotient. Integers round toward zero, and give 0 when divided by 0. */
  div(other: ValueLike): Value {
    return arithmetic("div", this, other);
  }
  /** An integer's remainder: `this - this.div(other) * other`. */
  rem(other: ValueLike): Value {
    return arithmetic("rem", this, other);
  }
  /** `this * factor + addend`, which a target may round once instead of twice. */
  mulAdd(factor: ValueLike, addend: ValueLike): Value {
    if (!isFloat(this.element)) return this.mul(factor).add(addend);
    const args = alike([this, factor, addend]);
    return pure("mulAdd", this.element, args[0].lanes, args);
  }
  /** `this < other ? this : other`, so `other` if either is NaN. */
  min(other: ValueLike): Value {
    return arithmetic("min", this, other);
  }
  /** `this > other ? this : other`, so `other` if either is NaN. */
  max(other: ValueLike): Value {
    return arithmetic("max", this, other);
  }
  /** The negation. */
  neg(): Value {
    return isFloat(this.element) ? unary("neg", this) : constant(this.element, 0, this.lanes).sub(this);
  }
  /** The magnitude. */
  abs(): Value {
    if (isFloat(this.element)) return unary("abs", this);
    return this.element[0] === "u" ? this : this.max(this.neg());
  }
  /** A float's square root. */
  sqrt(): Value {
    return unary("sqrt", this);
  }
  /** A float rounded down. */
  floor(): Value {
    return unary("floor", this);
  }
  /** A float rounded up. */
  ceil(): Value {
    return unary("ceil", this);
  }
  /** A float rounded toward zero. */
  trunc(): Value {
    return unary("trunc", this);
  }
  /** A float rounded to the nearest whole number, ties to even. */
  round(): Value {
    return unary("round", this);
  }

  /** Bitwise or logical and. */
  and(other: ValueLike): Value {
    return arithmetic("and", this, other);
  }
  /** Bitwise or logical or. */
  or(other: ValueLike): Value {
    return arithmetic("or", this, other);
  }
  /** Bitwise or logical exclusive or. */
  xor(other: ValueLike): Value {
    return arithmetic("xor", this, other);
  }
  /** Bitwise or logical not. */
  not(): Value {
    return this.xor(-1);
  }
  /** Shifts left by `count` modulo the width. */
  shl(count: ValueLike): Value {
    return arithmetic("shl", this, count);
  }
  /** Shifts right by `count` modulo the width, keeping the sign of a signed type. */
  shr(count: ValueLike): Value {
    return arithmetic("shr", this, count);
  }

  /** `this == other`, as a bool. */
  eq(other: ValueLike): Value {
    return this.element === "bool" ? this.xor(other).not() : compare("eq", this, other);
  }
  /** `this != other`, which holds if either is NaN. */
  ne(other: ValueLike): Value {
    return this.element === "bool" ? this.xor(other) : compare("ne", this, other);
  }
  /** `this < other`. */
  lt(other: ValueLike): Value {
    return compare("lt", this, other);
  }
  /** `this <= other`. */
  le(other: ValueLike): Value {
    return compare("le", this, other);
  }
  /** `this > other`. */
  gt(other: ValueLike): Value {
    return compare("lt", other, this);
  }
  /** `this >= other`. */
  ge(other: ValueLike): Value {
    return compare("le", other, this);
  }
  /** `this ? ifTrue : ifFalse`. Both are computed, and at least one must be a {@link Value}. */
  select(ifTrue: ValueLike, ifFalse: ValueLike): Value {
    if (this.element !== "bool") throw invalidKernel(`select needs a bool condition, got ${this.element}`);
    const choices = alike([ifTrue, ifFalse], this.lanes);
    const { element, lanes } = choices[0];
    if (isNarrow(element)) throw invalidKernel(`select is not defined on ${element}`);
    return pure("select", element, lanes, [this.splat(lanes), ...choices]);
  }

  /**
   * The same number as another wide type. To a float it rounds to nearest; from a float it drops the fraction and
   * saturates, with NaN giving 0; between integers it wraps; to bool it is `!= 0`.
   */
  to(element: Element): Value {
    if (element === this.element) return this;
    if (isNarrow(checkElement(element)) || isNarrow(this.element)) {
      throw invalidKernel(`cannot convert ${this.element} to ${element}: narrow types convert in loads and stores`);
    }
    if (element === "bool") return this.ne(0);
    if (this.element === "bool") return this.select(constant(element, 1), 0);
    return pure("convert", element, this.lanes, [this]);
  }

  /** The same bits as another type. A vector may change its number of lanes; the low bits come first. */
  bitcast(element: Element): Value {
    if (element === this.element) return this;
    const lanes = (this.lanes * elementBytes(this.element)) / elementBytes(checkElement(element));
    if (element === "bool" || this.element === "bool" || (lanes !== this.lanes && Math.min(lanes, this.lanes) < 2)) {
      throw invalidKernel(`cannot bitcast ${typeName(this)} to ${element}`);
    }
    return pure("bitcast", element, lanes, [this]);
  }

  /** A vector with this scalar in every lane. A value that has that many lanes already is returned as it is. */
  splat(lanes: number): Value {
    if (lanes === this.lanes) return this;
    if (this.lanes !== 1) throw invalidKernel(`${typeName(this)} does not fit ${lanes} lanes`);
    if (this.literal !== undefined) return constant(this.element, this.literal, lanes);
    if (this.splatted?.lanes !== lanes) this.splatted = pure("splat", this.element, checkLanes(lanes), [this]);
    return this.splatted;
  }

  /** One lane of a wide type, as a scalar. */
  lane(index: number): Value {
    if (isNarrow(this.element) || !isBelow(index, this.lanes)) {
      throw invalidKernel(`cannot take lane ${index} of ${typeName(this)}`);
    }
    return this.lanes === 1 ? this : pure("lane", this.element, 1, [this], index);
  }

  /** Picks each lane by its position among this vector's lanes followed by those of `other`. */
  shuffle(other: Value, picks: readonly number[]): Value {
    const args = alike([this, other]);
    const { lanes } = args[0];
    if (lanes < 2 || picks.length !== lanes || !picks.every((pick) => isBelow(pick, 2 * lanes))) {
      throw invalidKernel(`cannot shuffle ${typeName(this)} by [${picks}]`);
    }
    return pure("shuffle", this.element, lanes, args, [...picks]);
  }

  /**
   * Adds to each i32 lane the products of the narrow lanes of `a` and `b` that lie in it: two of i16 by i16,
   * or four of i8 or u8 by i8.
   * @param options `pairsFit` promises that a lane's first two products of bytes, and its last two, add up to an i16.
   */
  addDot(a: Value, b: Value, options?: { readonly pairsFit?: boolean }): Value {
    const fits = (x: Value): boolean => x.lanes * elementBytes(x.element) === 4 * this.lanes;
    const known = b.element === "i16" ? a.element === "i16" : b.element === "i8" && /^[iu]8$/.test(a.element);
    if (this.element !== "i32" || this.lanes < 2 || !known || !fits(a) || !fits(b)) {
      throw invalidKernel(`cannot add the dot product of ${typeName(a)} and ${typeName(b)} to ${typeName(this)}`);
    }
    return pure("dot", "i32", this.lanes, [a, b, this], options?.pairsFit);
  }
}

/** A constant with `literal` in every lane. An integer wraps to fit. */
export function constant(element: Element, literal: number | bigint, lanes = 1): Value {
  if (lanes === 1 && isNarrow(element)) throw invalidKernel(`${element} exists only in vectors`);
  return new Value("constant", checkElement(element), checkLanes(lanes), NONE, normalizeLiteral(element, literal));
}

/** A vector made of scalars, or the scalar itself if there is one. */
export function vector(scalars: readonly Value[]): Value {
  const args = alike(scalars);
  if (args[0].lanes !== 1) throw invalidKernel(`a vector is made of scalars, got ${typeName(args[0])}`);
  return args.length === 1 ? args[0] : pure("vector", args[0].element, checkLanes(args.length), args);
}

/** A type as messages show it: `f32` or `f32x4`. */
export function typeName({ element, lanes }: { readonly element: Element; readonly lanes: number }): string {
  return lanes === 1 ? element : `${element}x${lanes}`;
}

/** `operand` as a value of exactly this type. */
export function coerce(operand: ValueLike, element: Element, lanes: number): Value {
  if (!(operand instanceof Value)) return constant(element, operand, lanes);
  if (operand.element !== element) throw invalidKernel(`expected ${element}, got ${typeName(operand)}`);
  checkInScope(operand);
  return operand.lanes === lanes ? operand : operand.splat(lanes);
}

function isBelow(index: number, limit: number): boolean {
  return Number.isInteger(index) && index >= 0 && index < limit;
}

function alike(operands: readonly ValueLike[], leastLanes = 1): Value[] {
  let element: Element | undefined;
  let lanes = leastLanes;
  for (let i = 0; i < operands.length; i++) {
    const operand = operands[i];
    if (!(operand instanceof Value)) continue;
    element ??= operand.element;
    if (operand.lanes > lanes) lanes = operand.lanes;
  }
  if (!element) throw invalidKernel("a literal needs a value beside it to give it a type");
  const values: Value[] = [];
  for (let i = 0; i < operands.length; i++) values.push(coerce(operands[i], element, lanes));
  return values;
}

/** Places a value in the outermost block that has its operands, so that no loop computes an invariant again. */
function pure(op: Op, element: Element, lanes: number, args: readonly Value[], detail?: Detail): Value {
  let block = activeScope().root;
  for (let i = 0; i < args.length; i++) {
    checkInScope(args[i]);
    const own = args[i].block;
    if (own && own.depth > block.depth) block = own;
  }
  const value = new Value(op, element, lanes, args, detail, block);
  block.statements.push(value);
  return value;
}

function unary(op: Arithmetic, operand: Value): Value {
  checkOperation(op, operand.element);
  return pure(op, operand.element, operand.lanes, [operand]);
}

function compare(op: Comparison, left: ValueLike, right: ValueLike): Value {
  const args = alike([left, right]);
  checkOperation(op, args[0].element);
  return pure(op, "bool", args[0].lanes, args);
}

function arithmetic(op: Arithmetic, left: Value, right: ValueLike): Value {
  const { element } = left;
  if (element !== "i32") checkOperation(op, element);
  else if (typeof right === "number") {
    // Most of a kernel's operations are these, on indices, and many come to nothing.
    checkInScope(left);
    const simpler = simplify(op, left, normalizeLiteral(element, right) as number);
    if (simpler) return simpler;
  }
  const lanes = right instanceof Value ? Math.max(left.lanes, right.lanes) : left.lanes;
  const a = coerce(left, element, lanes);
  const b = coerce(right, element, lanes);
  if (element !== "i32" || typeof right === "number") return pure(op, element, lanes, [a, b]);
  if (b.op === "constant") return arithmetic(op, a, b.detail as number);
  return op === "add" && a.literal === 0 ? b : pure(op, element, lanes, [a, b]);
}

function simplify(op: Arithmetic, a: Value, y: number): Value | undefined {
  const x = a.literal as number | undefined;
  const folded = x === undefined ? undefined : foldIndices(op, x, y);
  if (folded !== undefined) return constant("i32", folded, a.lanes);
  if ((op === "add" || op === "sub") && a.op === "sub" && a.args[1].literal !== undefined) {
    return a.args[0].sub((a.args[1].literal as number) + (op === "sub" ? y : -y));
  }
  if (y === 0 ? op === "add" || op === "sub" : y === 1 && (op === "mul" || op === "div")) return a;
  return (y === 0 && op === "mul") || (y === 1 && op === "rem") ? constant("i32", 0, a.lanes) : undefined;
}
