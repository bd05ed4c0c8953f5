import { convertValue, quantizeValue } from "@kernlet/convert";
import type { KernelBuffer, Value } from "@kernlet/kerngen";
import type { Plan } from "./plan.ts";

/** The shares of red, green and blue in grey, from ITU-R BT.601. */
const LUMA = [0.299, 0.587, 0.114];

/** Normalises one pixel's red, green and blue, and stores them as the input has them. */
export function storeColor(
  output: KernelBuffer,
  plan: Plan,
  at: Value,
  rgb: Value,
  { mean, std }: Readonly<Record<"mean" | "std", Value>>,
): void {
  const {
    input: { dtype },
    preparation: { width, height, channels, channelOrder, layout },
    quantization,
  } = plan;
  const grey = (): Value => LUMA.map((share, c) => rgb.lane(c).mul(share)).reduce((a, b) => a.add(b));
  const color = channels === 1 ? grey().splat(4) : channelOrder ? rgb.shuffle(rgb, [2, 1, 0, 3]) : rgb;
  const reals = color.sub(mean).div(std);
  for (let c = 0; c < channels; c++) {
    const real = reals.lane(c);
    output.store(
      layout === "nchw" ? at.add(c * width * height) : at.mul(channels).add(c),
      quantization
        ? quantizeValue(real, dtype, quantization.scale, quantization.zeroPoint)
        : convertValue(real, "float32", dtype),
    );
  }
}
