// Generates with the tiny decoder, and says where its caches lie.
import { AutoModelForCausalLM, env, Tensor } from "@huggingface/transformers";

export async function generate(device, proxy = false) {
  if (proxy) env.backends.onnx.wasm.proxy = true;
  const model = await AutoModelForCausalLM.from_pretrained("tiny/decoder", { device, dtype: "fp32" });
  const { sequences, past_key_values } = await model.generate({
    input_ids: new Tensor("int64", [3n], [1, 1]),
    max_new_tokens: 8,
    // It would soon repeat one token.
    no_repeat_ngram_size: 1,
    return_dict_in_generate: true,
  });
  const keys = past_key_values["past_key_values.0.key"];
  const { location } = keys;
  return { location, tokens: [...sequences.data].map(Number), keys: [...(await keys.ort_tensor.getData())] };
}
