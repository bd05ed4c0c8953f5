import { constant, expm1OfNegative, expOfNegative, log, tanh, type Value } from "@kernlet/kerngen";
import { sigmoid } from "../../formulas/math.ts";
import { clamp } from "../../quantization/real.ts";

/** The functions that a cell may apply to its gates. */
export const CURVES = {
  sigmoid,
  tanh,
  relu: (x) => clamp(x, 0, Infinity),
  affine: (x, alpha, beta) => x.mulAdd(alpha, beta),
  leakyRelu: (x, alpha) => x.lt(0).select(x.mul(alpha), x),
  thresholdedRelu: (x, alpha) => x.gt(alpha).select(x, 0),
  scaledTanh: (x, alpha, beta) => tanh(x.mul(beta)).mul(alpha),
  hardSigmoid: (x, alpha, beta) => clamp(x.mulAdd(alpha, beta), 0, 1),
  elu: (x, alpha) => x.lt(0).select(expm1OfNegative(x).mul(alpha), x),
  softsign: (x) => x.div(x.abs().add(1)),
  softplus: (x) => x.max(0).add(log(expOfNegative(x.abs().neg()).add(1))),
} satisfies Record<string, (x: Value, alpha: number, beta: number) => Value>;

/** A gate's function, and its parameters, which are 0 by default. */
export interface GateFunction {
  readonly name: keyof typeof CURVES;
  readonly alpha?: number;
  readonly beta?: number;
}

/** A few neighbouring units of one sequence at one step. */
export interface Units {
  /** A gate's sum over the input, with its bias. */
  fromInput(gate: number): Value;
  /** A gate's sum over the hidden state, with its bias. */
  fromState(gate: number): Value;
  /** One of the cell's functions of a gate's whole sum, which is clipped first. */
  open(curve: number, sum: Value): Value;
  apply(curve: number, x: Value): Value;
  /** Adds a state's share to a gate's sum, if the cell has peepholes. */
  peep(gate: number, state: Value, sum: Value): Value;
  get(state: number): Value;
  set(state: number, value: Value): void;
}

/** A product of one state with the recurrent weights of some gates, and what follows it. */
export interface Phase {
  readonly state: number;
  readonly gates: readonly [first: number, count: number];
  update(units: Units): void;
}

/** One kind of recurrent step. */
export interface FloatCell {
  readonly gates: number;
  /** How many states go from step to step. */
  readonly states: number;
  readonly curves: readonly GateFunction["name"][];
  readonly phases: readonly Phase[];
}

/** A cell has two vectors. The second is the cell state of an LSTM, and room to work in for a GRU. */
const [HIDDEN, SECOND] = [0, 1];

function sumOf(units: Units, gate: number): Value {
  return units.fromInput(gate).add(units.fromState(gate));
}

function lstm(isCoupled: boolean): FloatCell {
  const update = (units: Units): void => {
    const gate = (index: number, cell: Value): Value => units.open(0, units.peep(index, cell, sumOf(units, index)));
    const last = units.get(SECOND);
    const admitted = gate(0, last);
    const kept = isCoupled ? constant("f32", 1).sub(admitted) : gate(2, last);
    const next = admitted.mulAdd(units.open(1, sumOf(units, 3)), kept.mul(last));
    units.set(SECOND, next);
    units.set(HIDDEN, gate(1, next).mul(units.apply(2, next)));
  };
  return {
    gates: 4,
    states: 2,
    curves: ["sigmoid", "tanh", "tanh"],
    phases: [{ state: HIDDEN, gates: [0, 4], update }],
  };
}

function gru(resetsAfter: boolean): FloatCell {
  const reset = (units: Units, x: Value): Value => units.open(0, sumOf(units, 1)).mul(x);
  const update = (units: Units): void => {
    const remembered = resetsAfter ? reset(units, units.fromState(2)) : units.fromState(2);
    const candidate = units.open(1, remembered.add(units.fromInput(2)));
    units.set(HIDDEN, units.open(0, sumOf(units, 0)).mulAdd(units.get(HIDDEN).sub(candidate), candidate));
  };
  const phases: Phase[] = resetsAfter
    ? [{ state: HIDDEN, gates: [0, 3], update }]
    : [
        { state: HIDDEN, gates: [0, 2], update: (units) => units.set(SECOND, reset(units, units.get(HIDDEN))) },
        { state: SECOND, gates: [2, 1], update },
      ];
  return { gates: 3, states: 1, curves: ["sigmoid", "tanh"], phases };
}

function plain(): FloatCell {
  const update = (units: Units): void => units.set(HIDDEN, units.open(0, sumOf(units, 0)));
  return { gates: 1, states: 1, curves: ["tanh"], phases: [{ state: HIDDEN, gates: [0, 1], update }] };
}

/** Makes each kind of cell. */
export const CELLS = {
  plain,
  lstm: () => lstm(false),
  coupledLstm: () => lstm(true),
  gru: () => gru(false),
  gruResetAfter: () => gru(true),
};
