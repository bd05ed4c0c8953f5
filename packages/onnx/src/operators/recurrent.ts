import type { Attributes, Value } from "@kernlet/graph";
import { Unsupported } from "../errors.ts";
import type { NodeReader, Rows } from "../reading/node.ts";

const DIRECTIONS = { forward: "forward", reverse: "backward", bidirectional: "both" };

/** Each function of a gate, with the defaults of the parameters that it takes. */
const FUNCTIONS: Readonly<Record<string, readonly number[]>> = {
  sigmoid: [],
  tanh: [],
  relu: [],
  affine: [1, 0],
  leakyRelu: [0.01],
  thresholdedRelu: [1],
  scaledTanh: [1, 1],
  hardSigmoid: [0.2, 0.5],
  elu: [1],
  softsign: [],
  softplus: [],
};

/** A function takes the next alpha and beta only if it has a use for them. */
function functionsOf(n: NodeReader): Attributes[] {
  const lists = ["activation_alpha", "activation_beta"].map((name) => n.floats(name, []).values());
  return n.strings("activations", []).map((given) => {
    const name = Object.keys(FUNCTIONS).find((own) => own.toLowerCase() === given.toLowerCase());
    if (!name) throw new Unsupported(`activation ${given}`);
    const [alpha, beta] = FUNCTIONS[name].map((fallback, i) => lists[i].next().value ?? fallback);
    return { name, alpha, beta };
  });
}

function layer(n: NodeReader, cell: string, states: 1 | 2, weights = [n.input(1), n.input(2)]): Value[] {
  n.ignore("hidden_size", "output_sequence");
  const inputs = [n.input(0), ...weights, ...[3, 4, 5, 6, 7].map((position) => n.optional(position))];
  if (n.input().dtype !== "float32") throw new Unsupported(`the type ${n.input().dtype}`);
  const direction = n.choice("direction", DIRECTIONS, "forward");
  // The default for RNN names two functions whatever the direction, and files repeat it.
  const functions = functionsOf(n).slice(0, cell === "plain" && direction !== "both" ? 1 : undefined);
  const options = {
    cell,
    direction,
    functions: functions.length > 0 ? functions : undefined,
    clip: n.has("clip") ? n.float("clip") : undefined,
    batchMajor: n.flag("layout"),
  };
  return n.writer.node("recurrentLayer", inputs, options, Array(1 + states).fill("float32"));
}

function lstm(n: NodeReader, weights?: Value[]): Value[] {
  return layer(n, n.flag("input_forget") ? "coupledLstm" : "lstm", 2, weights);
}

/** Integers of `[directions, inputs, gates]` as the usual weights. A scale is for a direction, or for one of its gates. */
function dequantized(n: NodeReader, weights: Value, scales: Value, zeros: Value): Value {
  const [scale, zero] = [scales, zeros].map((value) =>
    n.op("reshape", [n.cast(value, "float32"), [0, -1, 1]], { keepsAtZero: true }),
  );
  const integers = n.cast(n.op("transpose", [weights, [0, 2, 1]]), "float32");
  return n.op("multiply", [n.op("subtract", [integers, zero]), scale]);
}

export const recurrent: Rows = {
  GRU: (n) => layer(n, n.flag("linear_before_reset") ? "gruResetAfter" : "gru", 1),
  LSTM: (n) => lstm(n),
  RNN: (n) => layer(n, "plain", 1),

  // ONNX Runtime also rounds the input and each step's state to 8 bits. Here they stay exact.
  "com.microsoft.DynamicQuantizeLSTM": (n) =>
    lstm(
      n,
      [0, 1].map((i) => dequantized(n, n.input(1 + i), n.input(8 + 2 * i), n.input(9 + 2 * i))),
    ),
};
