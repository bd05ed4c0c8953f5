import { denseOf, mergeAxes, type Strided, stridedOf } from "@kernlet/tensor-ops/scheduling";
import { type Convolution, countOf, type Operand, pin, type Slide, type Trace, times } from "@kernlet/tensor-ops/steps";
import type { Capabilities } from "../capabilities.ts";
import { type Left, multiply, type RowAxis, unitOf } from "./product.ts";
import { rightOf } from "./weights.ts";

/** With fewer channels, as an image has, reading them one by one costs less than a dispatch that puts them together. */
const FEW_CHANNELS = 8;

/** What stands for 0 in the input of a product or a window. Int16 has had it taken off. */
export function zeroPointOf({ dtype, quantization }: Operand): number {
  return dtype === "int8" || dtype === "uint8" ? Number(quantization?.zeroPoint ?? 0) : 0;
}

function leftOf(
  { shape, strides, offset }: Strided,
  slides: readonly Slide[],
  channels: number,
  zeroPoint: number,
): Left {
  const axes = slides.map((slide, axis): RowAxis => {
    const [size, stride] = [slide.output, strides[axis + 1]];
    const isPointwise = slide.taps === 1 && slide.before === 0 && slide.after === 0;
    return isPointwise ? { size, stride: times(stride, slide.stride) } : { size, stride, slide };
  });
  const rows = [{ size: shape[0], stride: strides[0] }, ...axes];
  const channelStride = strides[strides.length - 1];
  return { offset, rows: axes.some(({ slide }) => slide) ? rows : mergeAxes(rows), channels, channelStride, zeroPoint };
}

/** Convolves as a matrix product that reads each window straight from the input, and skips its padding. */
export function convolve(trace: Trace, convolution: Convolution, capabilities: Capabilities): Operand {
  const { input, filter, outputsLast, zeroPoint, bias, slides } = convolution;
  const [outputs, channels] = outputsLast
    ? filter.shape.slice(-2).reverse()
    : [filter.shape[0], filter.shape.at(-1) as number];
  const groups = channels === 0 ? 1 : pin(input.shape[input.shape.length - 1]) / channels;
  const [depth, columns] = [slides.reduce((count, { taps }) => count * taps, channels), outputs / groups];

  const place = (strided: Strided): Left => leftOf(strided, slides, channels, zeroPointOf(input));
  const inPlace = stridedOf(input);
  const image = channels < FEW_CHANNELS || unitOf(place(inPlace)) > 1 ? inPlace : denseOf(input);
  const left = place(image);
  const [rowStride, columnStride] = outputsLast ? [columns, 1] : [1, depth];
  const [weights, right, [groupStride]] = rightOf(
    trace,
    {
      source: filter,
      offset: 0,
      stack: [{ size: groups, stride: depth * columns }],
      rows: { size: depth, stride: rowStride },
      columns: { size: columns, stride: columnStride },
      zeroPoint,
    },
    capabilities,
  );
  const group = {
    size: groups,
    left: times(channels, left.channelStride),
    right: groupStride,
    row: 0,
    column: columns,
  };
  const shape = [input.shape[0], ...slides.map(({ output }) => output), outputs];
  return multiply(trace, {
    operands: [image.source, weights, bias],
    left,
    right,
    stack: groups === 1 ? [] : [group],
    columns,
    shape,
    matrix: [countOf(shape.slice(0, -1)), outputs],
  });
}
