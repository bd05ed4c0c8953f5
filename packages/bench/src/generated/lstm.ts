import type { Case } from "@kernlet/conformance";
import { type Tensor, zeros } from "@kernlet/tensor-types";
import { noise, weights } from "./noise.ts";
import { type Declared, floats, integers, SubgraphWriter, writeTflite } from "./tflite-writer.ts";

const FEATURES = 8;
const UNITS = 32;
const [INPUT_WEIGHTS, STATE_WEIGHTS] = [weights([4 * UNITS, FEATURES], 1), weights([4 * UNITS, UNITS], 2)];
const [STATE, GATES] = [floats(1, UNITS), floats(1, 4 * UNITS)];

/** What the loop carries: the step, the list of outputs, the hidden state, the cell and the inputs. */
function carried(steps: number): Declared[] {
  return [integers(), floats(steps, 1, UNITS), STATE, STATE, floats(steps, 1, FEATURES)];
}

function conditionOf(steps: number): SubgraphWriter {
  const graph = new SubgraphWriter();
  const [step] = carried(steps).map((type) => graph.input(type));
  graph.outputs = [graph.apply("LESS", [step, graph.ints(steps)], { dtype: "bool", shape: [] })];
  return graph;
}

/** Replaces a list's item at `step` as TensorFlow's converter does: by joining it with the slices before and after. */
function setItem(graph: SubgraphWriter, list: number, [step, next]: readonly number[], item: number): number {
  const triple = (first: number, rest: number): number => {
    const head = graph.apply("RESHAPE", [first, graph.ints([1])], integers(1));
    return graph.apply("CONCATENATION", [head, graph.ints([rest, rest])], integers(3), [0]);
  };
  const part = floats(-1, 1, UNITS);
  const before = graph.apply("SLICE", [list, graph.ints([0, 0, 0]), triple(step, -1)], part);
  const after = graph.apply("SLICE", [list, triple(next, 0), graph.ints([-1, -1, -1])], part);
  const row = graph.apply("RESHAPE", [item, graph.ints([1, 1, UNITS])], floats(1, 1, UNITS));
  return graph.apply("CONCATENATION", [before, row, after], graph.tensors[list], [0]);
}

function bodyOf(steps: number): SubgraphWriter {
  const graph = new SubgraphWriter();
  const [step, list, hidden, cell, xs] = carried(steps).map((type) => graph.input(type));
  const dense = (x: number, matrix: Tensor<"float32">): number =>
    graph.apply("FULLY_CONNECTED", [x, graph.constant(matrix), -1], GATES);
  const each = (name: "ADD" | "MUL" | "LOGISTIC" | "TANH", ...inputs: number[]): number =>
    graph.apply(name, inputs, graph.tensors[inputs[0]]);
  const x = graph.apply("GATHER", [xs, step], floats(1, FEATURES));
  const gates = each("ADD", dense(x, INPUT_WEIGHTS), dense(hidden, STATE_WEIGHTS));
  const [i, f, g, o] = graph.applyForMany("SPLIT", [graph.ints(1), gates], Array(4).fill(STATE), [4]);
  const nextCell = each(
    "ADD",
    each("MUL", each("LOGISTIC", f), cell),
    each("MUL", each("LOGISTIC", i), each("TANH", g)),
  );
  const nextHidden = each("MUL", each("LOGISTIC", o), each("TANH", nextCell));
  const next = each("ADD", step, graph.ints(1));
  graph.outputs = [next, setItem(graph, list, [step, next], nextHidden), nextHidden, nextCell, xs];
  return graph;
}

function mainOf(steps: number): SubgraphWriter {
  const graph = new SubgraphWriter();
  const types = carried(steps);
  const xs = graph.apply("RESHAPE", [graph.input(floats(1, steps, FEATURES)), graph.ints(types[4].shape)], types[4]);
  const empty = types.slice(1, 4).map(({ shape }) => graph.constant(zeros("float32", shape)));
  const [, list] = graph.applyForMany("WHILE", [graph.ints(0), ...empty, xs], types, [1, 2]);
  graph.outputs = [graph.apply("RESHAPE", [list, graph.ints([1, steps, UNITS])], floats(1, steps, UNITS))];
  return graph;
}

/** The same network in plain loops. */
function expected({ data: xs, shape: [, steps] }: Tensor<"float32">): Tensor {
  const all = zeros("float32", [1, steps, UNITS]);
  const [hidden, cell] = [new Float32Array(UNITS), new Float32Array(UNITS)];
  const dot = (x: Float32Array, { data }: Tensor<"float32">, row: number): number =>
    x.reduce((sum, value, i) => sum + value * data[row * x.length + i], 0);
  const logistic = (x: number): number => 1 / (1 + Math.exp(-x));
  for (let step = 0; step < steps; step++) {
    const x = xs.subarray(step * FEATURES, (step + 1) * FEATURES);
    for (let unit = 0; unit < UNITS; unit++) {
      const rows = [0, 1, 2, 3].map((gate) => gate * UNITS + unit);
      const [i, f, g, o] = rows.map((row) => dot(x, INPUT_WEIGHTS, row) + dot(hidden, STATE_WEIGHTS, row));
      cell[unit] = logistic(f) * cell[unit] + logistic(i) * Math.tanh(g);
      all.data[step * UNITS + unit] = logistic(o) * Math.tanh(cell[unit]);
    }
    hidden.set(all.data.subarray(step * UNITS, (step + 1) * UNITS));
  }
  return all;
}

/** An LSTM that returns all of its steps, as a loop over a list: the form that Keras's takes in a file. */
export function lstmCase(steps: number): Case {
  const main = mainOf(steps);
  const x = noise([1, steps, FEATURES], 0);
  const inputs = [{ name: `t${main.inputs[0]}`, tensor: x }];
  const outputs = [{ name: `t${main.outputs[0]}`, tensor: expected(x), atol: 1e-4, rtol: 1e-4 }];
  const model = writeTflite(main, conditionOf(steps), bodyOf(steps));
  return { name: `generated-lstm-${steps}`, model, runs: [{ inputs, outputs }] };
}
