import type { Value } from "@kernlet/kerngen";
import { runLayer, type Sequence } from "../kernels/recurrent/layer.ts";
import { type LstmSettings, runLstm } from "../kernels/recurrent/lstm-layer.ts";
import { invalidArgument, requireRank, requireType } from "../operator/checks.ts";
import { type Operator, operatorOf } from "../operator/define.ts";
import type { Agreeing } from "../operator/options.ts";
import type { InputName, Prepared } from "../operator/signature.ts";
import { type Activation, activationFormula } from "../quantization/real.ts";
import { pinned } from "../sizes/shapes.ts";
import type { FixedOperand, Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { concat } from "./joining.ts";

/** The options of a recurrent layer. */
export interface RecurrentOptions {
  /** `"tanh"` by default. */
  readonly activation?: Activation | "none";
  /** Sequences are `[steps, batches, depth]`, not `[batches, steps, depth]`. */
  readonly timeMajor?: boolean;
}

/** The options of {@link lstm}. */
export interface LstmOptions extends RecurrentOptions, LstmSettings {}

/** The options of a layer that runs both ways. */
export interface BidirectionalOptions {
  /** Joins the two outputs into one, along the last axis. */
  readonly mergeOutputs?: boolean;
}

/** A kind of layer, apart from the direction in which it runs. */
interface Kind<Names extends readonly InputName[], Auxiliary extends readonly InputName[], Options> {
  readonly tensors: Names;
  /** The weights, one for each gate, of a second input. */
  readonly auxiliary: Auxiliary;
  run(trace: Trace, sequence: Sequence, tensors: Prepared<Names>, options: Options): Operand[];
}

function activationOf({ activation = "tanh" }: RecurrentOptions): (x: Value) => Value {
  return activationFormula(activation === "none" ? undefined : activation);
}

/** Only the number of steps may be open. */
function pinnedIfGiven(tensor: Operand | undefined): FixedOperand | undefined {
  return tensor && pinned(tensor);
}

const RNN_OPTIONS = ["activation", "timeMajor"] as const;
const RNN_TENSORS = ["weights", "recurrentWeights", "bias", "hidden"] as const;

const RNN: Kind<typeof RNN_TENSORS, ["auxiliary?"], RecurrentOptions> = {
  tensors: RNN_TENSORS,
  auxiliary: ["auxiliary?"],
  run(trace, sequence, [weights, recurrentWeights, bias, hidden], options) {
    requireType("the input", sequence.input, "float32");
    requireType("the state", hidden, "float32");
    requireRank("the weights", weights, 2);
    const [units] = weights.shape;
    const activate = activationOf(options);
    return runLayer(trace, sequence, {
      units,
      inputWeights: [weights],
      recurrentWeights: [recurrentWeights],
      biases: [bias],
      states: [[hidden, units]],
      cell: {
        parameters: [],
        update: (frame, [sum], [state]) => frame.each(units, (piece) => piece.write(state, activate(sum(piece)))),
      },
    });
  },
};

const LSTM_OPTIONS = [
  "activation",
  "timeMajor",
  "cellClip",
  "projectionRange",
  "gateScales",
  "productQuantization",
] as const;
const LSTM_TENSORS = [
  "inputWeights?",
  "forgetWeights",
  "candidateWeights",
  "outputWeights",
  "inputRecurrence?",
  "forgetRecurrence",
  "candidateRecurrence",
  "outputRecurrence",
  "inputPeephole?",
  "forgetPeephole?",
  "outputPeephole?",
  "inputBias?",
  "forgetBias",
  "candidateBias",
  "outputBias",
  "projection?",
  "projectionBias?",
  "hidden",
  "cell",
  "inputGain?",
  "forgetGain?",
  "candidateGain?",
  "outputGain?",
] as const;

const LSTM_AUXILIARY = ["inputAuxiliary?", "forgetAuxiliary?", "candidateAuxiliary?", "outputAuxiliary?"] as const;

const LSTM: Kind<typeof LSTM_TENSORS, typeof LSTM_AUXILIARY, LstmOptions> = {
  tensors: LSTM_TENSORS,
  auxiliary: LSTM_AUXILIARY,
  run(trace, sequence, given, options) {
    const tensors = {
      inputWeights: given.slice(0, 4),
      recurrentWeights: given.slice(4, 8),
      peepholes: [given[8], given[9], undefined, given[10]],
      biases: given.slice(11, 15),
      projection: given[15],
      projectionBias: given[16],
      hidden: given[17],
      cell: given[18],
      gains: given.slice(19),
    };
    return runLstm(trace, sequence, tensors, activationOf(options), options);
  },
};

/** @__NO_SIDE_EFFECTS__ */
function oneWay<
  Names extends readonly InputName[],
  Options extends RecurrentOptions,
  const Keys extends readonly string[],
>(
  name: string,
  kind: Kind<Names, readonly InputName[], Options>,
  keys: Keys & NoInfer<Agreeing<Options, Keys>>,
): Operator<["input", ...Names], Options, Operand[]> {
  const prepare = (trace: Trace, [input, ...tensors]: readonly Operand[], options: Options): Operand[] => {
    return kind.run(trace, { input, timeMajor: options.timeMajor }, tensors.map(pinnedIfGiven) as never, options);
  };
  return operatorOf(name, ["input", ...kind.tensors], prepare, { options: keys, takesOpenSizes: true });
}

type Prefixed<Prefix extends string, Names extends readonly InputName[]> = {
  [I in keyof Names]: `${Prefix}.${Names[I]}`;
};
type Twice<Names extends readonly InputName[]> = [...Prefixed<"forward", Names>, ...Prefixed<"backward", Names>];

/** @__NO_SIDE_EFFECTS__ */
function bothWays<
  Names extends readonly InputName[],
  Auxiliary extends readonly InputName[],
  Options extends RecurrentOptions,
  const Keys extends readonly string[],
>(
  name: string,
  kind: Kind<Names, Auxiliary, Options>,
  keys: Keys & NoInfer<Agreeing<Options, Keys>>,
): Operator<
  ["input", ...Twice<Names>, "secondInput?", ...Twice<Auxiliary>],
  Options & BidirectionalOptions,
  Operand[]
> {
  const twice = (names: readonly InputName[]): InputName[] =>
    ["forward", "backward"].flatMap((side) => names.map((own) => `${side}.${own}`));
  const names = ["input", ...twice(kind.tensors), "secondInput?", ...twice(kind.auxiliary)];
  const prepare = (
    trace: Trace,
    [input, ...rest]: [Operand, ...(Operand | undefined)[]],
    options: Options & BidirectionalOptions,
  ): Operand[] => {
    const tensors = [0, 1].map(() => rest.splice(0, kind.tensors.length).map(pinnedIfGiven));
    const second = rest.shift();
    const isCrossed = rest.some(Boolean);
    if (isCrossed && !second) throw invalidArgument("auxiliary weights need a second input");
    const [[forward, ...forwardStates], [backward, ...backwardStates]] = [false, true].map((reverse, side) => {
      const weights = rest.splice(0, kind.auxiliary.length).map(pinnedIfGiven);
      const inputs =
        isCrossed && second
          ? { input, auxiliary: { input: second, weights } }
          : { input: (reverse && second) || input };
      return kind.run(trace, { ...inputs, timeMajor: options.timeMajor, reverse }, tensors[side] as never, options);
    });
    const outputs = options.mergeOutputs ? concat.on(trace, [forward, backward], { axis: -1 }) : [forward, backward];
    return [...outputs, ...forwardStates, ...backwardStates];
  };
  const own = ["mergeOutputs"] as const satisfies Agreeing<BidirectionalOptions, ["mergeOutputs"]>;
  return operatorOf(name, names as never, prepare, { options: [...keys, ...own], takesOpenSizes: true });
}

/**
 * A simple recurrent layer, `hidden = activation(weights * input + recurrentWeights * hidden + bias)`, over
 * `[batches, steps, depth]` or over one step of `[batches, depth]`. Gives every step's hidden state, and the last.
 */
export const rnn = oneWay("rnn", RNN, RNN_OPTIONS);

/**
 * A long short-term memory over `[batches, steps, depth]` or over one step of `[batches, depth]`. Gives every step's
 * hidden state, then the last hidden and cell states. Each gate has weights of `[units, depth]`, a recurrence of
 * `[units, width]` (or its diagonal) and a bias. Without an input gate, the cell takes in as much as it forgets.
 * With gains, each gate's sum is normalized before its bias is added.
 */
export const lstm = oneWay("lstm", LSTM, LSTM_OPTIONS);

/**
 * {@link rnn} from the first step and from the last. Gives both outputs, then each direction's state. A second input
 * feeds both directions through their auxiliary weights; without those, it is the backward direction's input.
 */
export const bidirectionalRnn = bothWays("bidirectionalRnn", RNN, RNN_OPTIONS);

/** {@link lstm} from the first step and from the last, with inputs and outputs as in {@link bidirectionalRnn}. */
export const bidirectionalLstm = bothWays("bidirectionalLstm", LSTM, LSTM_OPTIONS);
