import type { Value } from "@kernlet/kerngen";
import { checkQuantization, type DataType, type PerTensorQuantization } from "@kernlet/tensor-types";
import { invalidArgument, perTensor, requireRank, requireType } from "../../operator/checks.ts";
import type { FixedOperand, Operand } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import type { Grid } from "./frame.ts";
import { type PerGate, runLayer, type Sequence } from "./layer.ts";
import { type Gate, lstmCell } from "./lstm-cell.ts";
import { packMatrix } from "./matrix.ts";
import { biasOf, scaleOf, shaped, stackOf } from "./weights.ts";

/** What only an LSTM has among its options. */
export interface LstmSettings {
  /** Limits the cell state's magnitude. */
  readonly cellClip?: number;
  /** Limits the projection's result. */
  readonly projectionRange?: readonly [least: number, most: number];
  /** For a quantized input: the step of the int16 in which each of the four gates is summed. 2^-12 by default. */
  readonly gateScales?: readonly number[];
  /** For a quantized input: how the output gate's product is stored. Like the hidden state by default. */
  readonly productQuantization?: PerTensorQuantization;
}

/** An LSTM's tensors. Each list is in the order of the gates: input, forget, candidate and output. */
export interface LstmTensors {
  readonly inputWeights: PerGate;
  readonly recurrentWeights: PerGate;
  readonly peepholes: PerGate;
  readonly biases: PerGate;
  readonly gains: PerGate;
  readonly projection?: FixedOperand;
  readonly projectionBias?: FixedOperand;
  readonly hidden: FixedOperand;
  readonly cell: FixedOperand;
}

const GATES = [0, 1, 2, 3];
const CANDIDATE = 2;
/** 2^-12, so that a gate saturates at 8. */
const GATE_STEP = 1 / 4096;
/** A normalized gate's bias has ten more bits after the point than its gain. */
const BIAS_STEPS_IN_GAIN = 1024;

function rowsOf(name: string, weights: FixedOperand | undefined): number {
  if (!weights) throw invalidArgument(`${name} must be given`);
  requireRank(name, weights, 2);
  return weights.shape[0];
}

function perUnit(name: string, operand: FixedOperand | undefined, units: number): FixedOperand {
  const present = shaped(name, operand, [units]);
  requireType(name, present, "float32", "int8", "int16");
  scaleOf(present);
  return present;
}

/** Checks an LSTM and runs it. Gives the hidden state of every step, then the last hidden and cell states. */
export function runLstm(
  trace: Trace,
  sequence: Sequence,
  tensors: LstmTensors,
  activate: (x: Value) => Value,
  settings: LstmSettings,
): Operand[] {
  const { inputWeights, recurrentWeights, peepholes, biases, gains, projection, projectionBias, hidden, cell } =
    tensors;
  const isFloat = sequence.input.dtype === "float32";
  for (const state of [hidden, cell]) requireType("each state", state, isFloat ? "float32" : "quantized");
  if (!inputWeights[0] !== !recurrentWeights[0]) {
    throw invalidArgument("the input gate needs weights for both the input and the hidden state, or for neither");
  }
  const used = <T>(perGate: readonly T[]): T[] => GATES.slice(inputWeights[0] ? 0 : 1).map((gate) => perGate[gate]);
  const units = rowsOf("the input's weights", inputWeights[CANDIDATE]);
  const width = projection ? rowsOf("the projection", projection) : units;
  const gridOf = (dtype: DataType, quantization: PerTensorQuantization): Grid =>
    isFloat ? { dtype: "float32" } : { dtype, quantization: checkQuantization(quantization, []) };

  const gateScales = GATES.map((gate) => settings.gateScales?.[gate] ?? GATE_STEP);
  const isNormalized = gains.some(Boolean);
  const gates = used(GATES).map((gate): Gate => {
    const peeps = gate !== CANDIDATE && peepholes.some(Boolean);
    const gain = isNormalized ? perUnit("each gain", gains[gate], units) : undefined;
    return {
      grid: gridOf("int16", { scale: gateScales[gate], zeroPoint: 0 }),
      peephole: peeps ? perUnit("each peephole", peepholes[gate], units) : undefined,
      normalization: gain && { gain, bias: biasOf(biases[gate], units, scaleOf(gain) / BIAS_STEPS_IN_GAIN) },
    };
  });

  const product = isFloat ? { scale: 1, zeroPoint: 0 } : (settings.productQuantization ?? perTensor("state", hidden));
  const stack = projection && stackOf(trace, "the projection", [projection], [width, units]);
  const step = lstmCell({
    units,
    gates,
    activate,
    cellGrid: cell,
    cellClip: settings.cellClip ?? Infinity,
    productGrid: gridOf(hidden.dtype, product),
    hiddenGrid: hidden,
    projection: stack && {
      matrix: packMatrix(trace, stack),
      width,
      bias: projectionBias && biasOf(projectionBias, width, stack.scales[0] * product.scale),
      range: settings.projectionRange ?? [-Infinity, Infinity],
    },
  });
  const auxiliary = sequence.auxiliary && { ...sequence.auxiliary, weights: used(sequence.auxiliary.weights) };
  return runLayer(
    trace,
    { ...sequence, auxiliary },
    {
      units,
      inputWeights: used(inputWeights),
      recurrentWeights: used(recurrentWeights),
      biases: isNormalized ? undefined : used(biases),
      gateScales: isFloat ? undefined : used(gateScales),
      states: [
        [hidden, width],
        [cell, units],
      ],
      cell: step,
    },
  );
}
