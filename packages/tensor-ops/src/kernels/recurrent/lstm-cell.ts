import { constant, type Value } from "@kernlet/kerngen";
import { sigmoid } from "../../formulas/math.ts";
import { clamp } from "../../quantization/real.ts";
import type { FixedOperand } from "../../trace/operand.ts";
import { decode, encode, type Frame, type Grid, snap, type Vector } from "./frame.ts";
import type { Matrix } from "./matrix.ts";
import type { Cell } from "./scan.ts";

/** Keeps the normalization of a constant vector finite. */
const LEAST_VARIANCE = 1e-8;

/** What happens to a gate's sum before its activation. The operands have one element for each unit. */
export interface Gate {
  /** Where the sum is rounded and saturated. */
  readonly grid: Grid;
  /** Weighs the cell state into the sum. */
  readonly peephole?: FixedOperand;
  /** Scales and shifts the sum, once it has a mean of 0 and a variance of 1. */
  readonly normalization?: { readonly gain: FixedOperand; readonly bias: FixedOperand };
}

/** A long short-term memory. A quantized one is computed in float32 too, and rounded wherever it stores a value. */
export interface Lstm {
  readonly units: number;
  /** Input, forget, candidate and output. Without the first, the cell takes in as much as it forgets. */
  readonly gates: readonly Gate[];
  readonly activate: (x: Value) => Value;
  readonly cellGrid: Grid;
  readonly cellClip: number;
  /** Where the output gate's product is rounded. */
  readonly productGrid: Grid;
  readonly hiddenGrid: Grid;
  readonly projection?: {
    readonly matrix: Matrix;
    readonly width: number;
    readonly bias?: FixedOperand;
    readonly range: readonly [least: number, most: number];
  };
}

function normalize(frame: Frame, length: number, vector: Vector): Vector {
  const values = frame.crew.memory("f32", length);
  frame.each(length, (piece) => piece.write(values, vector(piece)));
  const mean = frame.total(length, (piece) => piece.read(values), "add").div(length);
  const centred: Vector = (piece) => piece.read(values).sub(mean);
  const squares = frame.total(length, (piece) => centred(piece).mul(centred(piece)), "add");
  const factor = constant("f32", 1).div(squares.mulAdd(1 / length, LEAST_VARIANCE).sqrt());
  return (piece) => centred(piece).mul(factor);
}

/** The step of an LSTM, whose states are the hidden state and the cell state. */
export function lstmCell(lstm: Lstm): Cell {
  const { units, gates, activate, cellGrid, cellClip, productGrid, hiddenGrid, projection } = lstm;
  return {
    parameters: [
      ...gates.flatMap(({ peephole, normalization }) => [peephole, normalization?.gain, normalization?.bias]),
      projection?.matrix.packed,
      projection?.bias,
    ],
    update(frame, sums, [hidden, cell]) {
      const open = ({ grid, peephole, normalization }: Gate, index: number): Vector => {
        const sum: Vector = (piece) => {
          const plain = snap(sums[index](piece), grid);
          return peephole ? snap(piece.read(peephole).mulAdd(piece.read(cell), plain), grid) : plain;
        };
        if (!normalization) return sum;
        const normal = normalize(frame, units, sum);
        return (piece) => normal(piece).mulAdd(piece.read(normalization.gain), piece.read(normalization.bias));
      };

      const [candidate, forget, input] = gates.slice(0, -1).map(open).reverse();
      frame.each(units, (piece) => {
        const kept = sigmoid(forget(piece));
        const admitted = input ? sigmoid(input(piece)) : kept.neg().add(1);
        const next = snap(kept.mul(piece.read(cell)), cellGrid).add(admitted.mul(activate(candidate(piece))));
        piece.write(cell, snap(clamp(next, -cellClip, cellClip), cellGrid));
      });

      // The output gate peeps at the new cell state, so it opens last.
      const output = open(gates[gates.length - 1], gates.length - 1);
      const product = projection ? frame.crew.memory("f32", units) : hidden;
      frame.each(units, (piece) => {
        const stored = encode(sigmoid(output(piece)).mul(activate(piece.read(cell))), productGrid);
        piece.write(product, decode(stored, projection ? productGrid : hiddenGrid));
      });
      if (!projection) return;

      const { matrix, width, bias, range } = projection;
      const [projected] = matrix.times(frame, product);
      frame.each(width, (piece) => {
        const sum = bias ? projected(piece).add(piece.read(bias)) : projected(piece);
        piece.write(hidden, snap(clamp(sum, ...range), hiddenGrid));
      });
    },
  };
}
