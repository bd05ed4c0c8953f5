import { join } from "node:path";
import { root } from "../../src/workspace.ts";

/** A model of the hub, and what it is asked. */
export interface RealModel {
  readonly name: string;
  /** One of transformers.js's pipelines. Speech goes through kokoro-js. */
  readonly task: string;
  /** The task for `export.py`, where the hub has no ONNX file. */
  readonly exportAs?: string;
  /** Its ONNX files, without their suffixes. `model` by default. */
  readonly graphs?: readonly string[];
  readonly dtypes: readonly string[];
  /** The pipeline's arguments. */
  readonly args: readonly unknown[];
}

const PHOTO = join(root, "packages/demo/photos/astronaut.png");
const BOTH_HALVES = ["encoder_model", "decoder_model_merged"];
const SENTENCE = "The quick brown fox jumps over the lazy dog.";
const STORY = "Ada Lovelace wrote the first program in 1843, for an engine that Charles Babbage never finished.";
/**
 * In 8 bits, one value that rounds the other way spreads through all later layers. On a short text it is luck which engine
 * meets one. Over so many tokens each does, which makes their distances comparable.
 */
const TEXTS = [
  "Hello",
  SENTENCE,
  STORY,
  "I loved every minute of it.",
  "It was long, though not without charm.",
].flatMap((text, i, all) => [text, ...all.map((other) => `${text} ${other} ${all.at(-i)}`)]);
const greedily = (tokens: number) => ({ max_new_tokens: tokens, do_sample: false });

export const miniLm: RealModel = {
  name: "Xenova/all-MiniLM-L6-v2",
  task: "feature-extraction",
  dtypes: ["fp32", "q8", "fp16", "int8", "uint8", "q4", "q4f16", "bnb4"],
  args: [TEXTS, { pooling: "mean", normalize: true }],
};

export const kokoro: RealModel = {
  name: "onnx-community/Kokoro-82M-v1.0-ONNX",
  task: "text-to-speech",
  dtypes: ["fp32", "q8"],
  args: [SENTENCE, { voice: "af_heart" }],
};

export const catalog: readonly RealModel[] = [
  miniLm,
  {
    name: "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    task: "text-classification",
    exportAs: "text-classification",
    dtypes: ["fp32", "q8"],
    args: [TEXTS, { top_k: 2 }],
  },
  {
    name: "distilbert/distilbert-base-cased-distilled-squad",
    task: "question-answering",
    exportAs: "question-answering",
    dtypes: ["fp32", "q8"],
    args: ["Who never finished the engine?", STORY, { top_k: 2 }],
  },
  {
    name: "HuggingFaceTB/SmolLM2-135M-Instruct",
    task: "text-generation",
    exportAs: "genai",
    dtypes: ["fp32", "q4", "q8"],
    args: [[{ role: "user", content: "Why is the sky blue?" }], greedily(48)],
  },
  {
    name: "distilbert/distilgpt2",
    task: "text-generation",
    exportAs: "text-generation-with-past",
    dtypes: ["fp32", "q8"],
    args: [STORY, greedily(32)],
  },
  {
    name: "google-t5/t5-small",
    task: "translation",
    exportAs: "text2text-generation-with-past",
    graphs: BOTH_HALVES,
    dtypes: ["fp32", "q8"],
    args: [`translate English to German: ${STORY}`, greedily(48)],
  },
  {
    name: "openai/whisper-tiny",
    task: "automatic-speech-recognition",
    exportAs: "automatic-speech-recognition-with-past",
    graphs: BOTH_HALVES,
    dtypes: ["fp32", "q8"],
    args: [STORY, { language: "en" }],
  },
  {
    name: "google/vit-base-patch16-224",
    task: "image-classification",
    exportAs: "image-classification",
    dtypes: ["fp32", "q8"],
    args: [PHOTO, { top_k: 2 }],
  },
  {
    name: "facebook/detr-resnet-50",
    task: "object-detection",
    exportAs: "object-detection",
    dtypes: ["fp32", "q8"],
    args: [PHOTO, { threshold: 0.9, percentage: true }],
  },
  kokoro,
];
