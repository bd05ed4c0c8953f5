import { KernletError } from "@kernlet/tensor-types";

/** Sound as numbers from -1 to 1. */
export interface Sound {
  readonly sampleRate: number;
  readonly channels: readonly Float32Array[];
}

interface Format {
  readonly audioFormat: number;
  readonly subformat: readonly number[];
  readonly numChannels: number;
  readonly sampleRate: number;
  readonly bitsPerSample: number;
}

const CODEC = { pcm: 1, float: 3, aLaw: 6, muLaw: 7, extensible: 0xfffe } as const;
const SAMPLE_RATES = { least: 1000, most: 768_000 } as const;
const MOST_CHANNELS = 64;

/** Refuses a format that no recording has, before it costs time or memory. */
export function checkFormat(whose: string, channels: number, rate: number): void {
  const { least, most } = SAMPLE_RATES;
  if (channels > 0 && channels <= MOST_CHANNELS && rate >= least && rate <= most) return;
  const limits = `1 to ${MOST_CHANNELS} channels at ${least} to ${most} Hz`;
  throw new KernletError("LimitExceeded", `${whose} sound must have ${limits}, got ${channels} at ${rate} Hz`);
}

/** Decodes a WAV file of integers, floats, A-law or mu-law. */
export async function decodeWav(bytes: Uint8Array): Promise<Sound> {
  const { default: wavefile } = await import("wavefile");
  const wav = new wavefile.WaveFile(bytes);
  const { audioFormat, subformat, numChannels, sampleRate, bitsPerSample } = wav.fmt as Format;
  const codec = audioFormat === CODEC.extensible ? subformat[0] : audioFormat;
  const isCompanded = audioFormat === CODEC.aLaw || audioFormat === CODEC.muLaw;
  if (!isCompanded && codec !== CODEC.pcm && codec !== CODEC.float) {
    throw new KernletError("InvalidType", `the WAV file is compressed (format ${codec}); save it as PCM`);
  }
  checkFormat("the file's", numChannels, sampleRate);
  if (audioFormat === CODEC.aLaw) wav.fromALaw();
  if (audioFormat === CODEC.muLaw) wav.fromMuLaw();

  let samples: ArrayLike<number> = wav.getSamples(true);
  if (codec === CODEC.float && audioFormat === CODEC.extensible && bitsPerSample === 32) {
    // The library takes these for integers.
    samples = new Float32Array(Int32Array.from(samples).buffer);
  }
  const bits = isCompanded ? 16 : 8 * Math.ceil(bitsPerSample / 8);
  const [silence, loudest] = codec === CODEC.float ? [0, 1] : [bits === 8 ? 128 : 0, 2 ** (bits - 1)];
  const length = Math.floor(samples.length / numChannels);
  if (length === 0) throw new KernletError("InvalidValue", "the WAV file holds no sound");
  const channel = (c: number): Float32Array =>
    new Float32Array(length).map((_, i) => (samples[i * numChannels + c] - silence) / loudest);
  return { sampleRate, channels: Array.from({ length: numChannels }, (_, c) => channel(c)) };
}
