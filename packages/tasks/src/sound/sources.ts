import { KernletError } from "@kernlet/tensor-types";
import { invalid } from "../errors.ts";

/** Sound that is made only as it is read, such as a long file's. */
export interface SoundReader {
  readonly sampleRate: number;
  readonly channels: number;
  /** The samples in each channel. */
  readonly length: number;
  /** Each channel's samples from `start` to before `end`, which lie within the sound, as numbers from -1 to 1. */
  read(start: number, end: number): readonly Float32Array[] | Promise<readonly Float32Array[]>;
}

/** Numbers from -1 to 1: one array for mono sound, or else one for each channel. */
export interface Samples {
  readonly sampleRate: number;
  readonly samples: Float32Array | readonly Float32Array[];
}

/** What is used of Web Audio's `AudioBuffer`. */
interface AudioBufferLike {
  readonly sampleRate: number;
  readonly numberOfChannels: number;
  getChannelData(channel: number): Float32Array;
}

/** Plain samples, an `AudioBuffer`, or sound that is read in parts. */
export type SoundSource = Samples | AudioBufferLike | SoundReader;

const SAMPLE_RATES = { least: 1000, most: 768_000 } as const;
const MOST_CHANNELS = 64;

/** Refuses a format that no recording has, before it costs time or memory. */
export function checkFormat(whose: string, channels: number, rate: number): void {
  const { least, most } = SAMPLE_RATES;
  if (typeof rate !== "number") throw invalid(`${whose} sampleRate must be a number, got ${typeof rate}`);
  if (Number.isInteger(channels) && channels > 0 && channels <= MOST_CHANNELS && rate >= least && rate <= most) return;
  const limits = `1 to ${MOST_CHANNELS} channels at ${least} to ${most} Hz`;
  throw new KernletError("LimitExceeded", `${whose} sound must have ${limits}, got ${channels} at ${rate} Hz`);
}

/** It goes by the tag, since an array may come from another realm. */
function areChannels(list: readonly Float32Array[], count: number, length: number): boolean {
  const fits = (own: Float32Array): boolean => own?.[Symbol.toStringTag] === "Float32Array" && own.length === length;
  return Array.isArray(list) && list.length === count && list.every(fits);
}

function ofArrays(sampleRate: number, arrays: readonly Float32Array[]): SoundReader {
  const length = arrays[0]?.length;
  if (!areChannels(arrays, arrays.length, length))
    throw invalid("samples must be a Float32Array, or a list of them of one length");
  const read: SoundReader["read"] = (start, end) => arrays.map((channel) => channel.subarray(start, end));
  return { sampleRate, channels: arrays.length, length, read };
}

function checked(reader: SoundReader): SoundReader {
  const { sampleRate, channels, length } = reader;
  const read: SoundReader["read"] = async (start, end) => {
    const part = await reader.read(start, end);
    if (areChannels(part, channels, end - start)) return part;
    throw invalid(`read(${start}, ${end}) must give a list of ${channels} Float32Array of ${end - start} samples`);
  };
  return { sampleRate, channels, length, read };
}

function anyReader(sound: SoundSource): SoundReader {
  if (typeof sound === "object" && sound !== null) {
    if ("samples" in sound) return ofArrays(sound.sampleRate, [sound.samples].flat());
    if ("read" in sound && typeof sound.read === "function") return checked(sound);
    if ("getChannelData" in sound) {
      const arrays = Array.from({ length: sound.numberOfChannels }, (_, c) => sound.getChannelData(c));
      return ofArrays(sound.sampleRate, arrays);
    }
  }
  throw invalid("the sound must be { samples, sampleRate }, an AudioBuffer, or { sampleRate, channels, length, read }");
}

/** Checks any sound, and gives a way to read it. */
export function readerOf(sound: SoundSource): SoundReader {
  const reader = anyReader(sound);
  checkFormat("the given", reader.channels, reader.sampleRate);
  if (Number.isSafeInteger(reader.length) && reader.length > 0) return reader;
  throw invalid(`the sound must have 1 sample or more, got ${reader.length}`);
}
