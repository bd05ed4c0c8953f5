import { map } from "../../layout/map.ts";
import { rearrange } from "../../layout/rearrange.ts";
import { requireRank, requireShape, requireType } from "../../operator/checks.ts";
import { applyLinear } from "../../quantization/linear.ts";
import { convolve } from "../../schedules/dispatch.ts";
import { pin } from "../../sizes/arithmetic.ts";
import { countOf, pinned } from "../../sizes/shapes.ts";
import { type FixedOperand, type Operand, reshaped } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { packMatrix } from "./matrix.ts";
import { type Cell, scan } from "./scan.ts";
import { joined, shaped, stackOf, stateOf } from "./weights.ts";

/** A tensor for each gate. One that is missing is reported. */
export type PerGate = readonly (FixedOperand | undefined)[];

/** What a layer runs over, and which way. */
export interface Sequence {
  /** `[batches, steps, depth]`, or `[batches, depth]` for one step. */
  readonly input: Operand;
  /** A second sequence that feeds the gates, through a matrix for each. */
  readonly auxiliary?: { readonly input: Operand; readonly weights: PerGate };
  readonly timeMajor?: boolean;
  readonly reverse?: boolean;
}

/** A recurrent layer whose gates each sum over the input and the hidden state. */
export interface Layer {
  readonly units: number;
  readonly inputWeights: PerGate;
  /** Matrices, or vectors that stand for their diagonals. */
  readonly recurrentWeights: PerGate;
  readonly biases?: PerGate;
  /** For a quantized input: the step of the int16 into which each gate is summed. */
  readonly gateScales?: readonly number[];
  /** Each state, and its size in one batch. The hidden state is the first. */
  readonly states: readonly (readonly [state: FixedOperand, size: number])[];
  readonly cell: Cell;
}

/** Every gate's sum over every step's input, in one matrix product. */
function driveOf(trace: Trace, input: Operand, matrices: PerGate, { units, biases, gateScales }: Layer): Operand {
  const depth = pin(input.shape[input.shape.length - 1]);
  const stack = stackOf(trace, "the input's weights", matrices, [units, depth]);
  const scale = stack.scales.flatMap((own, gate) => Array<number>(units).fill(own / (gateScales?.[gate] ?? 1)));
  const weights = { ...stack.weights, quantization: { scale, zeroPoint: scale.map(() => 0), axis: 0 } };
  const sums = applyLinear(
    trace,
    {
      input: reshaped(input, [countOf(input.shape.slice(0, -1)), depth]),
      weights,
      bias:
        biases &&
        joined(
          trace,
          biases.map((bias) => shaped("each bias", bias, [units])),
        ),
      channelAxis: 0,
      depth,
      independentAxes: 1,
      sums: (input, zeroPoint, bias) => convolve(trace, { input, filter: weights, zeroPoint, bias, slides: [] }),
    },
    { output: { dtype: "int16", quantization: { scale: 1, zeroPoint: 0 } } },
  );
  return reshaped(sums, input.shape.with(-1, scale.length));
}

function asMatrix(trace: Trace, weights: FixedOperand): FixedOperand {
  if (weights.shape.length !== 1) return weights;
  const [size] = weights.shape;
  const diagonal = { moves: [[size, 1, size + 1] as const], from: 0, to: 0 };
  const matrix = rearrange(trace, weights, { dtype: weights.dtype, shape: [size, size] }, [diagonal]);
  return { ...pinned(matrix), quantization: weights.quantization };
}

/** Checks a layer's tensors and runs it. Gives the hidden state of every step, then the last value of each state. */
export function runLayer(trace: Trace, { input, auxiliary, timeMajor, reverse }: Sequence, layer: Layer): Operand[] {
  const { units, cell, gateScales } = layer;
  requireRank("the input", input, 2, 3);
  const batches = pin(input.shape[timeMajor ? input.shape.length - 2 : 0]);
  const states = layer.states.map(([state, size]) => stateOf("each state", state, batches, size));
  const matrices = layer.recurrentWeights.map((weights) => weights && asMatrix(trace, weights));
  const recurrence = packMatrix(trace, stackOf(trace, "the recurrent weights", matrices, [units, states[0].shape[1]]));

  let drive = driveOf(trace, input, layer.inputWeights, layer);
  if (auxiliary) {
    for (const sequence of [input, auxiliary.input]) requireType("each input", sequence, "float32");
    requireShape("the auxiliary input", auxiliary.input, input.shape.with(-1, auxiliary.input.shape.at(-1) ?? 1));
    const more = driveOf(trace, auxiliary.input, auxiliary.weights, { ...layer, biases: undefined });
    drive = map(trace, [drive, more], drive, (a, b) => a.add(b));
  }
  const [output, ...last] = scan(trace, {
    drive,
    driveScales: gateScales,
    recurrence,
    states,
    cell,
    timeMajor,
    reverse,
  });
  return [output, ...last.map((state, i) => reshaped(state, layer.states[i][0].shape))];
}
