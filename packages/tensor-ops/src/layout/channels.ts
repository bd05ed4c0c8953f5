import { requireRank } from "../operator/checks.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { permute } from "./permute.ts";

/** Where the channels of an operator's images lie. */
export interface ChannelOptions {
  /** The input and the result are `[batches, channels, ...spatial]`, and a filter has its taps last. */
  readonly channelsFirst?: boolean;
}

/** `[batches, channels, ...spatial]` as `[batches, ...spatial, channels]`. A scale for each batch stays. */
export function toChannelsLast(trace: Trace, input: Operand): Operand {
  requireRank("a tensor with its channels first", input, 2, Infinity);
  return permute(trace, input, [0, ...[...input.shape.keys()].slice(2), 1]);
}

/** The opposite of {@link toChannelsLast}. The two cancel, so a chain of layers moves nothing between its ends. */
export function toChannelsFirst(trace: Trace, input: Operand): Operand {
  const axes = [...input.shape.keys()];
  return permute(trace, input, [0, axes.length - 1, ...axes.slice(1, -1)]);
}

/** Does some work that wants the channels last, wherever the options say that they are. */
export function withChannelsLast(
  trace: Trace,
  input: Operand,
  { channelsFirst }: ChannelOptions,
  work: (input: Operand) => Operand,
): Operand {
  return channelsFirst ? toChannelsFirst(trace, work(toChannelsLast(trace, input))) : work(input);
}
