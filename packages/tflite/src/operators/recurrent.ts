import type { Attributes } from "@kernlet/graph";
import { channelQuantization } from "@kernlet/tensor-types";
import { damaged, unsupported } from "../errors.ts";
import type { Table } from "../format/flatbuffer.ts";
import { activation } from "./options.ts";
import type { InputSource, Rows, Source } from "./row.ts";

/** The four gates' sums, and the output gate's product. */
const LSTM_INTERMEDIATES = 5;
/** Where an LSTM's inputs have the forget gate's gain, which only a normalized one has. */
const FORGET_GAIN = 21;

function positions(first: number, count: number): number[] {
  return Array.from({ length: count }, (_, i) => first + i);
}

function isFloat({ inputs }: Source): boolean {
  return inputs[0]?.dtype === "float32";
}

function rnn(options: Table, activationField: number): Attributes {
  return { activation: activation(options, activationField) ?? "none" };
}

/** A quantized projection is clipped around a stored 0, not around its zero point. */
function projectionRange(clip: number, { outputs }: Source): [number, number] | undefined {
  if (!(clip > 0)) return undefined;
  const quantization = outputs[0]?.dtype === "float32" ? undefined : outputs[0]?.quantization;
  if (!quantization) return [-clip, clip];
  const { scale, zeroPoint } = channelQuantization(quantization, 0);
  const steps = Math.trunc(Math.fround(clip / scale));
  return [(-steps - zeroPoint) * scale, (steps - zeroPoint) * scale];
}

/** The options that every LSTM starts with. A quantized one always uses tanh, whatever it names. */
function lstm(options: Table, source: Source): Attributes {
  const cellClip = options.float32(1);
  const clips = {
    cellClip: cellClip > 0 ? cellClip : undefined,
    projectionRange: projectionRange(options.float32(2), source),
  };
  if (isFloat(source)) return { ...rnn(options, 0), ...clips };
  const { intermediates, inputs } = source;
  if (intermediates.length !== LSTM_INTERMEDIATES) {
    throw unsupported(
      `a quantized LSTM with ${intermediates.length} intermediate tensors in place of ${LSTM_INTERMEDIATES}`,
    );
  }
  const stages = intermediates.map(({ quantization }) => quantization && channelQuantization(quantization, 0));
  const productQuantization = stages.pop();
  if (!productQuantization) throw damaged("the last intermediate tensor of a quantized LSTM has no scale");
  const gateScales = inputs[FORGET_GAIN] && stages.map((stage) => stage?.scale);
  return { ...clips, gateScales, productQuantization };
}

/** The file has both directions' weights and then both directions' states, and no gains. */
function bidirectionalLstmInputs(): InputSource[] {
  const direction = (weights: number, states: number): InputSource[] => [
    ...positions(weights, 17),
    ...positions(states, 2),
    ...Array<undefined>(4).fill(undefined),
  ];
  return [0, ...direction(1, 35), ...direction(18, 37), ...positions(39, 9)];
}

/** Recurrent layers, whose rows name the inputs that are `state`. */
export const recurrent: Rows = {
  RNN: { operator: "rnn", signedWeights: true, options: 7, attributes: (options) => rnn(options, 0), state: () => [4] },
  UNIDIRECTIONAL_SEQUENCE_RNN: {
    operator: "rnn",
    signedWeights: true,
    options: 31,
    attributes: (options) => ({ ...rnn(options, 1), timeMajor: options.bool(0) }),
    state: () => [4],
  },
  BIDIRECTIONAL_SEQUENCE_RNN: {
    operator: "bidirectionalRnn",
    signedWeights: true,
    options: 70,
    attributes: (options) => ({ ...rnn(options, 1), timeMajor: options.bool(0), mergeOutputs: options.bool(2) }),
    state: () => [4, 8],
  },
  LSTM: {
    operator: "lstm",
    signedWeights: true,
    options: 14,
    attributes: lstm,
    state(options) {
      if (options.byte(3) !== 0) throw unsupported("the basic LSTM kernel");
      return [18, 19];
    },
  },
  UNIDIRECTIONAL_SEQUENCE_LSTM: {
    operator: "lstm",
    signedWeights: true,
    options: 71,
    attributes: (options, source) => ({ ...lstm(options, source), timeMajor: options.bool(3) }),
    state: () => [18, 19],
  },
  BIDIRECTIONAL_SEQUENCE_LSTM: {
    operator: "bidirectionalLstm",
    signedWeights: true,
    options: 69,
    attributes: (options, source) => ({
      ...lstm(options, source),
      mergeOutputs: options.bool(3),
      timeMajor: options.bool(4, true),
    }),
    inputs: bidirectionalLstmInputs,
    state: () => [18, 19, 41, 42],
  },
  SVDF: {
    operator: "svdf",
    signedWeights: true,
    options: 6,
    // A quantized one must name relu, but TensorFlow Lite never applies it.
    attributes: (options, source) => ({
      rank: options.int32(0),
      activation: isFloat(source) ? activation(options, 1) : undefined,
    }),
    state: () => [4],
  },
};
