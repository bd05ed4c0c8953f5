import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { tensor } from "kernlet";
import { attribute, buildOnnx, node, port, raw } from "../../../onnx/test/build-model.ts";

const [WORDS, WIDTH] = [16, 8];
const CACHES = ["key", "value"];

const waves = (name, shape, phase) =>
  raw(
    name,
    tensor(
      "float32",
      shape,
      Array.from({ length: WORDS * WIDTH }, (_, i) => Math.sin(i * i + phase)),
    ),
  );

const model = buildOnnx({
  constants: [
    waves("words", [WORDS, WIDTH], 0),
    waves("head", [WIDTH, WORDS], 1),
    raw("one", tensor("int64", [1], [1])),
  ],
  nodes: [
    node("Gather", ["words", "input_ids"], ["embedded"]),
    node("Unsqueeze", ["embedded", "one"], ["x"]),
    ...CACHES.map((name) =>
      node("Concat", [`past_key_values.0.${name}`, "x"], [`present.0.${name}`], { axis: attribute.int(2) }),
    ),
    node("Neg", ["x"], ["query"]),
    node("Transpose", ["present.0.key"], ["turned"], { perm: attribute.ints([0, 1, 3, 2]) }),
    node("MatMul", ["query", "turned"], ["scores"]),
    node("Softmax", ["scores"], ["weights"]),
    node("MatMul", ["weights", "present.0.value"], ["mixed"]),
    node("Squeeze", ["mixed", "one"], ["hidden"]),
    node("MatMul", ["hidden", "head"], ["logits"]),
  ],
  inputs: [
    port("input_ids", ["batch_size", "length"], "int64"),
    ...CACHES.map((name) => port(`past_key_values.0.${name}`, ["batch_size", 1, "past", WIDTH])),
  ],
  outputs: [
    port("logits", ["batch_size", "length", WORDS]),
    ...CACHES.map((name) => port(`present.0.${name}`, ["batch_size", 1, "total", WIDTH])),
  ],
});

const config = {
  model_type: "llama",
  hidden_size: WIDTH,
  num_hidden_layers: 1,
  num_attention_heads: 1,
  num_key_value_heads: 1,
};

/** Writes a decoder of one attention into a hub's folder, as `tiny/decoder`. A software GPU compiles it in seconds. */
export async function addTinyDecoder(hub: string): Promise<void> {
  const folder = join(hub, "tiny/decoder");
  await mkdir(join(folder, "onnx"), { recursive: true });
  await writeFile(join(folder, "config.json"), JSON.stringify(config));
  await writeFile(join(folder, "onnx/model.onnx"), model);
}
