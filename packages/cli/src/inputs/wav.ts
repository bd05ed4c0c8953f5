import { KernletError } from "@kernlet/tensor-types";
import type { SoundReader } from "kernlet";
import type { WaveFile } from "wavefile";
import type { InputFile } from "./file.ts";

interface Format {
  readonly audioFormat: number;
  readonly subformat: readonly number[];
  readonly numChannels: number;
  readonly sampleRate: number;
  readonly bitsPerSample: number;
  readonly blockAlign: number;
}

interface DataChunk {
  readonly chunkSize: number;
  samples: Uint8Array;
}

const EXTENSIBLE = 0xfffe;
/** For each format code, wavefile's name for its samples of each number of bytes. */
const CODECS: Record<number, { name: string; depths: Record<number, string> }> = {
  1: { name: "integer", depths: { 1: "8", 2: "16", 3: "24", 4: "32", 5: "40", 6: "48" } },
  3: { name: "float", depths: { 4: "32f", 8: "64" } },
  6: { name: "A-law", depths: { 1: "8a" } },
  7: { name: "mu-law", depths: { 1: "8m" } },
};
/** The samples must start within this many bytes, which leaves room for tags and a cover picture. */
const HEAD_BYTES = 2 ** 23;

/** wavefile's name for a format's samples. It would read one that it has no name for as noise. */
function depthOf({ audioFormat, subformat, numChannels, bitsPerSample, blockAlign }: Format): string {
  const refusal = (what: string): KernletError =>
    new KernletError("InvalidType", `the WAV file ${what}; save it as PCM of 16, 24 or 32 bits`);
  const code = audioFormat === EXTENSIBLE ? subformat[0] : audioFormat;
  if (!CODECS[code]) throw refusal(`is compressed (format ${code})`);
  const { name, depths } = CODECS[code];
  const [bytes, slot] = [Math.ceil(bitsPerSample / 8), blockAlign / numChannels];
  if (!depths[bytes]) throw refusal(`has ${bitsPerSample}-bit ${name} samples`);
  // Some writers fill the high end of such a slot, and others the low end.
  if (slot > bytes) throw refusal(`has ${bitsPerSample}-bit samples in ${slot}-byte slots`);
  return depths[bytes];
}

/** How many bytes of samples the header announces, which start at `origin`. */
function statedBytes({ container, chunkSize, data, ds64 }: WaveFile, origin: number): number {
  const { dataSizeHigh, dataSizeLow } = ds64 as Record<string, number>;
  // wavefile names the two halves the wrong way round.
  const bytes = container === "RF64" ? dataSizeLow * 2 ** 32 + dataSizeHigh : (data as DataChunk).chunkSize;
  // A recorder that is cut off leaves the sizes that it wrote for an empty file.
  return bytes === 0 && (container === "RF64" || chunkSize < origin) ? Infinity : bytes;
}

/** Parses the first bytes of a file of `size` bytes. */
function parseHead(wav: WaveFile, head: Buffer, size: number): WaveFile {
  try {
    wav.fromBuffer(head);
    return wav;
  } catch (error) {
    const limit = size > head.length ? `, or its samples start after the first ${HEAD_BYTES / 2 ** 20} MiB` : "";
    throw new KernletError("InvalidValue", `the WAV file is damaged${limit} (${(error as Error).message})`);
  }
}

/** Opens a WAV file of integers, floats, A-law or mu-law. */
export async function openWav(file: InputFile): Promise<SoundReader> {
  const { WaveFile } = (await import("wavefile")).default;
  const head = await file.range(0, HEAD_BYTES);
  const header = parseHead(new WaveFile(), head, file.size);
  const [format, data] = [header.fmt as Format, header.data as DataChunk];
  const { numChannels: channels, sampleRate } = format;
  if (!(channels > 0)) throw new KernletError("InvalidValue", "the WAV file has no channels");
  const depth = depthOf(format);

  // A slice of a Buffer is a view of it.
  const origin = data.samples.byteOffset - head.byteOffset;
  const frameBytes = channels * Math.ceil(format.bitsPerSample / 8);
  const length = Math.floor(Math.min(statedBytes(header, origin), file.size - origin) / frameBytes);
  if (length === 0) throw new KernletError("InvalidValue", "the WAV file holds no sound");

  const read: SoundReader["read"] = async (start, end) => {
    const part = new WaveFile();
    part.fromScratch(channels, sampleRate, depth, [], { container: header.container === "RIFX" ? "RIFX" : "RIFF" });
    (part.data as DataChunk).samples = await file.range(origin + start * frameBytes, origin + end * frameBytes);
    if (depth === "8a") part.fromALaw();
    if (depth === "8m") part.fromMuLaw();
    const samples = part.getSamples(true);
    const silence = depth === "8" ? 128 : 0;
    const loudest = depth === "32f" || depth === "64" ? 1 : 2 ** (Number(part.bitDepth) - 1);
    return Array.from({ length: channels }, (_, c) =>
      new Float32Array(end - start).map((_, i) => (samples[i * channels + c] - silence) / loudest),
    );
  };
  return { sampleRate, channels, length, read };
}
