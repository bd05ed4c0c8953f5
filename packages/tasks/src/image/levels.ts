import type { Normalization } from "@kernlet/graph";
import type { TensorInfo } from "@kernlet/runtime";
import { type DataType, integerRange, type PerTensorQuantization } from "@kernlet/tensor-types";
import { invalid } from "../errors.ts";

/** What becomes of an image's levels, from 0 to 255. */
export interface Levels {
  readonly normalization: Normalization;
  readonly normalizationFrom: "options" | "metadata" | "assumed";
  /** The share of the levels that an integer input cannot hold, from 0 to 1, in the channel that loses most. */
  readonly clipped: number;
  /** Present where over a tenth of the levels are clipped, or fewer than 32 stay apart. */
  readonly warning?: string;
}

/** What an input keeps of the levels, in its worst channel. */
interface Kept {
  readonly clipped: number;
  readonly distinct: number;
  /** How many steps black or white lies from its end of the type's range. */
  readonly offset: number;
}

function keptOf({ mean, std }: Normalization, dtype: DataType, { scale, zeroPoint }: PerTensorQuantization): Kept {
  const [least, greatest] = integerRange(dtype);
  let [clipped, distinct, offset] = [0, 256, 0];
  for (let c = 0; c < 3; c++) {
    const [black, white] = [0, 255].map(
      (level) => (level - mean[c % mean.length]) / std[c % std.length] / scale + zeroPoint,
    );
    const [from, to] = [black, white].map((end) => Math.min(Math.max(end, least - 0.5), greatest + 0.5));
    clipped = Math.max(clipped, 1 - (to - from) / (white - black));
    distinct = Math.min(distinct, Math.floor(Math.abs(to - from)) + 1);
    offset = Math.max(offset, Math.abs(black - least), Math.abs(white - greatest));
  }
  return { clipped, distinct, offset };
}

/** Floats from 0 to 1. For bytes, their whole range, which is what the quantization of an image input spans. */
function assumedNormalization({ dtype, quantization }: TensorInfo, steps?: PerTensorQuantization): Normalization {
  if (steps && dtype.endsWith("int8"))
    return { mean: [steps.zeroPoint - integerRange(dtype)[0]], std: [1 / steps.scale] };
  return { mean: [0], std: [steps && !quantization ? 1 : 255] };
}

/** For an 8-bit input, some authors state the float model's normalisation, and others that of the stored bytes. */
function defaultNormalization(
  input: TensorInfo,
  steps?: PerTensorQuantization,
  stated?: Normalization,
): [Normalization, Levels["normalizationFrom"]] {
  const assumed = assumedNormalization(input, steps);
  // Plain integers cannot hold normalised values. Metadata that asks for them tells what the model does inside.
  if (!stated || (steps && !input.quantization)) return [assumed, "assumed"];
  if (!steps || !input.dtype.endsWith("int8")) return [stated, "metadata"];
  const { clipped, distinct, offset } = keptOf(stated, input.dtype, steps);
  // Google's Task library and MediaPipe give uint8 the plain bytes whatever is stated, so models are published for that.
  if (input.dtype === "uint8") return [assumed, offset <= 2 ? "metadata" : "assumed"];
  // They take no int8. Here the metadata holds, unless it cannot be what the input was quantized for.
  return clipped > 1 / 3 || distinct < 64 ? [assumed, "assumed"] : [stated, "metadata"];
}

function checkNormalization({ mean, std }: Normalization, channels: number, source: string): void {
  const suitable = (list: readonly number[]): boolean =>
    [1, channels].includes(list?.length) && list.every(Number.isFinite);
  if (suitable(mean) && suitable(std) && !std.includes(0)) return;
  const counts = channels > 1 ? `1 or ${channels} numbers` : "1 number";
  throw invalid(`mean and std must be lists of ${counts}, with no std of 0; got ${mean} and ${std} from the ${source}`);
}

function warningOf(
  { clipped, distinct }: Kept,
  dtype: DataType,
  { scale, zeroPoint }: PerTensorQuantization,
): string | undefined {
  const real = (stored: number): number => Number(((stored - zeroPoint) * scale).toPrecision(3));
  const holds = `the input holds values from ${integerRange(dtype).map(real).join(" to ")}`;
  if (clipped > 0.1) return `${Math.floor(100 * clipped)}% of the range from black to white is clipped: ${holds}`;
  return distinct < 32
    ? `only ${distinct} of 256 levels stay apart: ${holds} in steps of ${real(zeroPoint + 1)}`
    : undefined;
}

/** Chooses an input's normalisation, and finds what it loses. `steps` is absent for floats. */
export function planLevels(
  input: TensorInfo,
  steps: PerTensorQuantization | undefined,
  channels: number,
  { asked, stated, usual }: Partial<Readonly<Record<"asked" | "stated" | "usual", Normalization>>>,
): Levels {
  const [fallback, source] = defaultNormalization(input, steps, stated ?? usual);
  const [normalization, normalizationFrom] = asked
    ? [asked, "options" as const]
    : [fallback, stated ? source : ("assumed" as const)];
  checkNormalization(normalization, channels, normalizationFrom);
  if (!steps) return { normalization, normalizationFrom, clipped: 0 };
  const kept = keptOf(normalization, input.dtype, steps);
  const warning = warningOf(kept, input.dtype, steps);
  return { normalization, normalizationFrom, clipped: kept.clipped, ...(warning && { warning }) };
}
