import { constant, type Index, type KernelBuffer, type KernelBuilder, type Target, type Value } from "@kernlet/kerngen";
import { integerRange, type TensorType } from "@kernlet/tensor-types";
import { perTensor } from "../../operator/checks.ts";
import { clamp } from "../../quantization/real.ts";
import type { Crew } from "../../trace/crew.ts";
import { loopInPieces } from "../../trace/loops.ts";
import type { Operand } from "../../trace/operand.ts";

/** The numbers that a type can hold: any for float32, and whole steps of a scale for the others. */
export type Grid = Omit<TensorType, "shape">;

/** One of a kernel's operands, or scratch memory. */
export type Place = Operand | KernelBuffer;

/** A few neighbouring positions of a vector. Operands are read and written as the real numbers they stand for. */
export interface Piece {
  readonly count: number;
  read(place: Place, offset?: Index): Value;
  write(place: Place, value: Value, offset?: Index): void;
}

/** A float32 vector that is computed where it is needed. */
export type Vector = (piece: Piece) => Value;

/** What a kernel that works on whole vectors, one after another, is written with. */
export interface Frame {
  readonly k: KernelBuilder;
  readonly target: Target;
  readonly crew: Crew;
  bufferOf(place: Place): KernelBuffer;
  /** Covers a vector of `length` elements. */
  each(length: number, body: (piece: Piece) => void): void;
  /** Combines a vector's elements into a scalar, starting from 0. */
  total(length: number, vector: Vector, combine: "add" | "max"): Value;
}

/** What a grid stores for `x`, as a float32. */
export function encode(x: Value, grid: Grid): Value {
  if (grid.dtype === "float32") return x;
  const { scale, zeroPoint } = perTensor("tensor", grid);
  return clamp(x.mulAdd(1 / scale, zeroPoint).round(), ...integerRange(grid.dtype));
}

/** The real number that a grid means by `stored`. */
export function decode(stored: Value, grid: Grid): Value {
  if (grid.dtype === "float32") return stored;
  const { scale, zeroPoint } = perTensor("tensor", grid);
  return stored.sub(zeroPoint).mul(scale);
}

/** The nearest number on a grid. */
export function snap(x: Value, grid: Grid): Value {
  return decode(encode(x, grid), grid);
}

/** A frame in which `operands[i]` lies in `buffers[i]`. */
export function frameOf(
  k: KernelBuilder,
  target: Target,
  crew: Crew,
  operands: readonly Operand[],
  buffers: readonly KernelBuffer[],
): Frame {
  const { lanes } = target;
  const bufferOf = (place: Place): KernelBuffer => ("storage" in place ? buffers[operands.indexOf(place)] : place);
  const pieceAt = (start: Value, count: number): Piece => ({
    count,
    read(place, offset = 0) {
      const stored = bufferOf(place).load(start.add(offset), lanes, { count }).to("f32");
      return "storage" in place ? decode(stored, place) : stored;
    },
    write(place, value, offset = 0) {
      const buffer = bufferOf(place);
      const stored = "storage" in place ? encode(value, place) : value;
      buffer.store(start.add(offset), stored.to(buffer.wideElement), { count, saturate: true });
    },
  });
  const each: Frame["each"] = (length, body) =>
    crew.inPieces(length, lanes, (start, count) => body(pieceAt(start, count)));
  const total: Frame["total"] = (length, vector, combine) => {
    const result = k.variable(constant("f32", 0));
    loopInPieces(k, length, lanes, (start, count) => {
      const values = vector(pieceAt(start, count));
      const scalars = Array.from({ length: count }, (_, lane) => values.lane(lane));
      result.set([...scalars, result.get()].reduce((a, b) => a[combine](b)));
    });
    crew.wait?.();
    return result.get();
  };
  return { k, target, crew, bufferOf, each, total };
}
