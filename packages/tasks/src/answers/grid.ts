import type { Shape } from "@kernlet/tensor-types";
import type { Outline } from "./reading.ts";

/** How an output that is itself an image lies. Channel `c` of a cell is at `cell * cellStep + c * channelStep`. */
export interface Layers {
  readonly width: number;
  readonly height: number;
  readonly channels: number;
  readonly cellStep: number;
  readonly channelStep: number;
}

/** The layers of an output that is a grid in the input's proportions. It may be in planes if the input is. */
export function layersOf(shape: Shape, input: NonNullable<Outline["input"]>): Layers | undefined {
  const fits = (rows: number, columns: number): boolean =>
    columns > 1 && Math.abs((rows * input.width) / input.height - columns) <= 1;
  if (shape[0] !== 1 || shape.length > 4) return undefined;
  if (input.layout === "nchw" && shape.length === 4 && fits(shape[2], shape[3])) {
    const [, channels, height, width] = shape;
    return { width, height, channels, cellStep: 1, channelStep: width * height };
  }
  const [, height, width, channels = 1] = shape;
  return fits(height, width) ? { width, height, channels, cellStep: channels, channelStep: 1 } : undefined;
}
