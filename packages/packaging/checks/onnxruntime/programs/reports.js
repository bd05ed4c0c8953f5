// Each of these runs a program, and sums up what it exports.
import { summarize, summarizeSpeech } from "./summary.js";

export const reports = {
  embed: async () => summarize((await import("./embed.js")).embedding),
  speak: async () => summarizeSpeech((await import("./speak.js")).speech),
  listen: async () => ({ seconds: (await import("./listen.js")).utterance.length / 16_000 }),
  onCpu: async () => (await import("./generate.js")).generate("cpu"),
  async onWebGpu() {
    const { generate } = await import("./generate.js");
    return { onPage: await generate("webgpu"), inWorker: await generate("webgpu", true) };
  },
  images: async () => (await import("./images.js")).results,
};
