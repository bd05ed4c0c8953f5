import type { Metadata, TensorMetadata } from "kernlet";
import { formatCount, formatNumber, indent, table } from "../terminal/text.ts";

const SHOWN_WORDS = 3;
const LONGEST_TEXT = 500;
const [SHOWN_PROPERTIES, LONGEST_PROPERTY] = [20, 80];

/** The rows that have a value, each on one line. */
function rows(entries: Record<string, string | number | undefined | false>): string[] {
  const oneLine = (text: string): string => text.replace(/\s+/g, " ").slice(0, LONGEST_TEXT);
  return table(
    Object.entries(entries).flatMap(([name, value]) => (value || value === 0 ? [[name, oneLine(String(value))]] : [])),
  );
}

function formatWords(words?: readonly string[]): string | undefined {
  return (
    words &&
    `${formatCount(words.length)}: ${[...words.slice(0, SHOWN_WORDS), ...(words.length > SHOWN_WORDS ? ["..."] : [])].join(", ")}`
  );
}

function formatTensor(about: TensorMetadata): string[] {
  const { normalization, boxLayout, sampleRate, channels, scoreCalibration, scoreThreshold } = about;
  const list = (values: readonly number[]): string => values.map((value) => formatNumber(value)).join(",");
  const content = [
    about.content,
    about.colorSpace,
    sampleRate && `${sampleRate} Hz`,
    channels && (channels === 1 ? "mono" : `${channels} channels`),
  ];
  return rows({
    Name: about.name,
    Description: about.description,
    Dimensions: about.dimensionNames?.map((name) => name || "-").join(", "),
    Content: content.filter(Boolean).join(", "),
    Normalization: normalization && `mean ${list(normalization.mean)}, std ${list(normalization.std)}`,
    Boxes: boxLayout && `${boxLayout.fields.join(", ")}, in ${boxLayout.units}s`,
    Calibration:
      scoreCalibration &&
      `${formatCount(scoreCalibration.curves.filter(Boolean).length)} curves, ${scoreCalibration.transform} transform`,
    Threshold: scoreThreshold !== undefined && formatNumber(scoreThreshold),
    Labels: formatWords(about.labels),
    Tokenizer: about.tokenizer?.kind,
    Vocabulary: formatWords(about.vocabulary),
  });
}

function formatProperties(properties: Metadata["properties"] = {}): string[] {
  const brief = (text: string): string => {
    const line = text.replace(/\s+/g, " ").trim();
    return line.length > LONGEST_PROPERTY ? `${line.slice(0, LONGEST_PROPERTY)}...` : line;
  };
  const entries = Object.entries(properties);
  const lines = table(entries.slice(0, SHOWN_PROPERTIES).map((entry) => entry.map(brief)));
  if (entries.length > SHOWN_PROPERTIES) lines.push(`and ${formatCount(entries.length - SHOWN_PROPERTIES)} more`);
  return lines.length > 0 ? ["Properties", ...lines.map(indent)] : [];
}

/** A model's metadata as lines, with long lists and texts cut short. */
export function formatMetadata({
  name,
  description,
  version,
  author,
  license,
  properties,
  inputs,
  outputs,
  problems,
}: Metadata): string[] {
  const side = (title: string, tensors: readonly TensorMetadata[]): string[] =>
    tensors.map(formatTensor).flatMap((lines, i) => (lines.length > 0 ? [`${title} ${i}`, ...lines.map(indent)] : []));
  return [
    ...rows({ Name: name, Description: description, Version: version, Author: author, Licence: license }),
    ...formatProperties(properties),
    ...side("Input", inputs),
    ...side("Output", outputs),
    ...problems.map((problem) => `Left out: ${problem}`),
  ];
}
