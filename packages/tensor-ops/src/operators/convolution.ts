import {
  applyFilter,
  type ConvolutionOptions,
  channelMismatch,
  checkClaims,
  checkOperands,
  type FilterClaims,
  groupsOf,
  type Operands,
} from "../kernels/convolve.ts";
import { type ChannelOptions, toChannelsLast, withChannelsLast } from "../layout/channels.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { pin } from "../sizes/arithmetic.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

export type { ConvolutionOptions };

/** The options of {@link convolution}. */
export interface AnyConvolutionOptions extends ConvolutionOptions, ChannelOptions, FilterClaims {}

const INPUTS = ["input", "filter", "bias?"] as const;
const TRAITS = { options: ["padding", "strides", "dilations", "activation"] } as const;

function convolveGroups(trace: Trace, operands: Operands, options: ConvolutionOptions): Operand {
  const { shape } = operands[1];
  const taps = shape.slice(1, -1);
  const isDepthwise = groupsOf(operands) > 1 && shape.at(-1) === 1 && taps.length <= 2;
  return applyFilter(trace, operands, { taps, channelAxis: 0, isDepthwise }, options);
}

/**
 * Convolves `[batches, ...spatial, channels]`, over 1 to 3 spatial axes, with a filter of
 * `[outputs, ...taps, channels of a group]`. A filter with a fraction of the input's channels makes it a grouped
 * convolution, and one with a single channel a depthwise one.
 */
export const convolution = defineOpenOperator(
  "convolution",
  INPUTS,
  (trace, [input, given, bias], options: AnyConvolutionOptions) => {
    const filter = options.channelsFirst ? toChannelsLast(trace, given) : given;
    return withChannelsLast(trace, input, options, (image) => {
      const operands = checkOperands([image, filter, bias], 1, 3);
      checkClaims(operands, options);
      return convolveGroups(trace, operands, options);
    });
  },
  { options: ["padding", "strides", "dilations", "activation", "channelsFirst", "groups", "window"] },
);

/** {@link convolution} of `[batches, height, width, channels]`, with a filter of `[outputs, height, width, channels]`. */
export const conv2d = defineOpenOperator(
  "conv2d",
  INPUTS,
  (trace, inputs, options: ConvolutionOptions) => convolveGroups(trace, checkOperands(inputs, 2), options),
  TRAITS,
);

/** {@link convolution} over three axes and in one group, with a filter of `[depth, height, width, channels, outputs]`. */
export const conv3d = defineOpenOperator(
  "conv3d",
  INPUTS,
  (trace, inputs, options: ConvolutionOptions) => {
    const operands = checkOperands(inputs, 3);
    const [input, filter] = operands;
    // Only with the outputs first does each group's part of the filter lie in one piece.
    if (pin(input.shape[4]) / filter.shape[3] !== 1) throw channelMismatch(input, filter);
    return applyFilter(trace, operands, { taps: filter.shape.slice(0, 3), channelAxis: 4 }, options);
  },
  TRAITS,
);

/** {@link convolution} of each channel by itself, with a filter of `[1, height, width, channels * multiplier]`. */
export const depthwiseConv2d = defineOpenOperator(
  "depthwiseConv2d",
  INPUTS,
  (trace, inputs, options: ConvolutionOptions) => {
    const operands = checkOperands(inputs, 2);
    const [input, filter] = operands;
    const [one, height, width, outputs] = filter.shape;
    if (one !== 1 || !Number.isInteger(outputs / pin(input.shape[3]))) throw channelMismatch(input, filter);
    return applyFilter(trace, operands, { taps: [height, width], channelAxis: 3, isDepthwise: true }, options);
  },
  TRAITS,
);
