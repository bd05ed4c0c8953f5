// Plays a ramp through the manual's worklet, and reports what went in and what came out.
import { createEffect } from "./effect.js";
import { post } from "./report.js";

const [length, sampleRate] = [50 * 128, 16000];
const newContext = () => new OfflineAudioContext({ length, sampleRate });

async function listen() {
  const context = newContext();
  const played = Array.from({ length }, (_, i) => ((i % 61) - 30) / 4096);
  const buffer = new AudioBuffer({ length, sampleRate });
  buffer.copyToChannel(Float32Array.from(played), 0);
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(await createEffect(context, "effect.tflite")).connect(context.destination);
  source.start();
  const heard = [...(await context.startRendering()).getChannelData(0)];
  return { played, heard, damaged: await createEffect(newContext(), "index.html").catch(String) };
}

post(await listen().catch((error) => ({ error: String(error) })));
