import type { Picture } from "../answers/answer.ts";
import { layersOf } from "../answers/grid.ts";
import type { ImageReading } from "../answers/reading.ts";
import { brief } from "../image/describe.ts";
import { rangeOf, recycled } from "../values.ts";
import { type Family, inImage } from "./family.ts";

/** The values of black and white. Models overshoot these a little. */
function levelsOf(
  { outputs: [{ values }], input, previous }: ImageReading,
  channels: number,
): [black: number, white: number] {
  const [least, greatest] = rangeOf(values());
  // One channel from three is a depth or the like, on a scale of its own.
  if (channels < input.channels) return [least, greatest > least ? greatest : least + 1];
  // A dark frame of a video must not change the scale.
  const known = previous?.kind === "image" ? previous.normalization : undefined;
  if (known) return [0, 255].map((level) => (level - known.mean[0]) / known.std[0]) as [number, number];
  if (greatest > 3 || least < -3) return [0, 255];
  return least < -0.3 ? [-1, 1] : [0, 1];
}

function read(reading: ImageReading): Picture | undefined {
  const { outputs, shapes, input, preparation, previous, family, note } = reading;
  const layers = (outputs.length === 1 || family) && layersOf(shapes[0] ?? [], input);
  if (!layers || ![1, 3].includes(layers.channels) || (layers.width < input.width / 2 && !family)) return undefined;
  const { width, height, channels, cellStep, channelStep } = layers;
  const [black, white] = levelsOf(reading, channels);
  note("Assumed", `the output is taken for a picture, from black at ${brief(black)} to white at ${brief(white)}`);
  const data = recycled(Uint8ClampedArray, 4 * width * height, previous?.kind === "image" && previous.image.data);
  const [values, gain] = [outputs[0].values(), 255 / (white - black)];
  for (let c = 0; c < 3; c++) {
    const first = channels === 1 ? 0 : channelStep * (preparation.channelOrder ? 2 - c : c);
    for (let cell = 0; cell < width * height; cell++)
      data[4 * cell + c] = (values[first + cell * cellStep] - black) * gain;
  }
  for (let at = 3; at < data.length; at += 4) data[at] = 255;
  const scale = channels >= input.channels && { normalization: { mean: [0 - black * gain], std: [gain] } };
  return { kind: "image", image: { width, height, data }, ...scale, region: preparation.region };
}

/** Style transfer, super-resolution, depth and the like. */
export const picture: Family = {
  name: "image",
  wants: "a grid of 1 or 3 channels in the input's proportions",
  read: /* @__PURE__ */ inImage(read),
};
