import { checkIndices } from "../kernels/check.ts";
import { CELLS, CURVES, type GateFunction } from "../kernels/recurrent/float-cells.ts";
import { type Recurrence, recurrentShapes, scanFloats } from "../kernels/recurrent/float-scan.ts";
import { requireIndices } from "../kernels/scatter.ts";
import { invalidArgument, requireIntegers, requireRank, requireShape, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { pin, plus } from "../sizes/arithmetic.ts";
import { pinned, type Sizes } from "../sizes/shapes.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import { matmul } from "./matrices.ts";

export type { GateFunction };

const DIRECTIONS = { forward: [false], backward: [true], both: [false, true] };

/** The options of {@link recurrentLayer}. */
export interface RecurrentLayerOptions {
  /**
   * - `"plain"`: one gate, which is the next state.
   * - `"lstm"`: the gates are input, output, forget and candidate. A `"coupledLstm"` forgets as much as it takes in.
   * - `"gru"`: the gates are update, reset and candidate. A `"gruResetAfter"` resets the state's product with the
   *   candidate's weights, and not the state.
   */
  readonly cell: keyof typeof CELLS;
  /** `"forward"` by default. */
  readonly direction?: keyof typeof DIRECTIONS;
  /** For each direction in turn: the function of the gates, the candidate and an LSTM's output. Sigmoid and tanh by default. */
  readonly functions?: readonly GateFunction[];
  /** Limits each gate's sum to this magnitude. */
  readonly clip?: number;
  /** Puts the batch first in the input, the output and the states. */
  readonly batchMajor?: boolean;
}

/**
 * A float32 recurrent layer in one direction or both. It gives `[steps, directions, batches, units]`, and then the last
 * value of each state. Past a sequence's length the output is 0, and so are the last states for a length of 0.
 *
 * | Input | Shape |
 * | --- | --- |
 * | `input` | `[steps, batches, depth]` |
 * | `weights`, `recurrentWeights` | `[directions, gates * units, depth]` and `[directions, gates * units, units]` |
 * | `bias` | `[directions, 2 * gates * units]`: that of the input's product, and then that of the state's |
 * | `lengths` | `[batches]` |
 * | `hidden`, `cell` | `[directions, batches, units]`: the first states, which are zeros by default |
 * | `peepholes` | `[directions, 3 * units]`, for the first three gates of an LSTM |
 */
export const recurrentLayer = defineOpenOperator(
  "recurrentLayer",
  ["input", "weights", "recurrentWeights", "bias?", "lengths?", "hidden?", "cell?", "peepholes?"],
  (trace, [input, weights, recurrent, bias, lengths, hidden, cell, peepholes], options: RecurrentLayerOptions) => {
    const { direction = "forward", clip, batchMajor } = options;
    if (!Object.hasOwn(CELLS, options.cell)) throw invalidArgument(`there is no cell ${options.cell}`);
    if (!Object.hasOwn(DIRECTIONS, direction)) throw invalidArgument(`there is no direction ${direction}`);
    if (clip !== undefined && !(clip > 0)) throw invalidArgument(`clip must be above 0, got ${clip}`);
    const [backwards, { gates, states, curves: usual }] = [DIRECTIONS[direction], CELLS[options.cell]()];
    const directions = backwards.length;
    const { functions = backwards.flatMap(() => usual.map((name) => ({ name }))) } = options;
    if (functions.length !== directions * usual.length || !functions.every(({ name }) => Object.hasOwn(CURVES, name))) {
      throw invalidArgument(`expected ${directions * usual.length} functions out of ${Object.keys(CURVES).join(", ")}`);
    }
    if (states < 2 && (cell || peepholes)) throw invalidArgument("only an LSTM has a cell state and peepholes");
    requireRank("the input", input, 3);
    requireRank("the recurrent weights", recurrent, 3);
    const [depth, units] = [input, recurrent].map(({ shape }) => pin(shape[2]));
    requireIntegers("the number of units", [units], 1, 1);
    const [steps, batches] = batchMajor ? [input.shape[1], input.shape[0]] : input.shape;
    const curves = backwards.map((_, i) => functions.slice(i * usual.length, (i + 1) * usual.length));
    const layer: Recurrence = { cell: options.cell, steps, batches, units, backwards, curves, clip, batchMajor };
    const [columns, [, state]] = [gates * units, recurrentShapes(layer)];
    const expected: [string, Operand | undefined, Sizes][] = [
      ["the input", input, input.shape],
      ["the weights", weights, [directions, columns, depth]],
      ["the recurrent weights", recurrent, [directions, columns, units]],
      ["the bias", bias, [directions, 2 * columns]],
      ["the hidden state", hidden, state],
      ["the cell state", cell, state],
      ["the peepholes", peepholes, [directions, 3 * units]],
    ];
    for (const [name, part, shape] of expected) {
      if (!part) continue;
      requireType(name, part, "float32");
      requireShape(name, part, shape);
    }
    if (lengths) {
      requireIndices("the lengths", lengths);
      requireShape("the lengths", lengths, [batches]);
      checkIndices(trace, lengths, plus(steps, 1), "a sequence has the length {}, which must be from 0 to below {}");
    }
    const [drive] = matmul.on(trace, input, reshaped(weights, [directions * columns, depth]), { transposeB: true });
    return scanFloats(trace, layer, pinned(recurrent), { drive, bias, lengths, hidden, cell, peepholes });
  },
  { options: ["cell", "direction", "functions", "clip", "batchMajor"] },
);
