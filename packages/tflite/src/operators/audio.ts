import type { Attributes } from "@kernlet/graph";
import type { Table } from "../format/flatbuffer.ts";
import type { Rows, Source } from "./row.ts";

/** TensorFlow Lite reads each of these options as an integer, frequencies too. */
function whole(source: Source, key: string): number {
  return Math.trunc(source.customNumber(key) ?? 0);
}

function spectrogram(_: Table, source: Source): Attributes {
  return {
    window: whole(source, "window_size"),
    stride: whole(source, "stride"),
    squared: whole(source, "magnitude_squared") !== 0,
  };
}

function mfcc(_: Table, source: Source): Attributes {
  return {
    range: [whole(source, "lower_frequency_limit"), whole(source, "upper_frequency_limit")],
    bands: whole(source, "filterbank_channel_count"),
    coefficients: whole(source, "dct_coefficient_count"),
  };
}

/** Operators that make features of sound. */
export const audio: Rows = {
  "custom:AudioSpectrogram": { operator: "spectrogram", attributes: spectrogram },
  "custom:Mfcc": { operator: "mfcc", attributes: mfcc },
};
