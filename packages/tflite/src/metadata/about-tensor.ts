import type { BoxField, BoxLayout, TensorMetadata } from "@kernlet/graph";
import type { Archive } from "../format/archive.ts";
import type { Table } from "../format/flatbuffer.ts";
import { readCalibration } from "./calibration.ts";
import {
  ABOUT_TENSOR,
  AUDIO,
  BOXES,
  CONTENT_TYPE,
  FILE,
  FILE_TYPE,
  IMAGE,
  NORMALIZATION,
  REGEX_TOKENIZER,
  TOKENIZER_FILES,
  UNIT_TYPE,
} from "./fields.ts";

/** The default order of each `BoundingBoxType` after UNKNOWN. */
const BOX_FIELDS: readonly (readonly BoxField[])[] = [
  ["left", "top", "right", "bottom"],
  ["left", "top", "width", "height"],
  ["centerX", "centerY", "width", "height"],
];
const COLOR_SPACES = [undefined, "rgb", "gray"] as const;
/** How far the ids of a vocabulary may run ahead of its lines. */
const MOST_SKIPPED_IDS = 1024;
const ENGLISH = /^en([-_]|$)/i;

/** What a part may read beside its tensor's table. */
interface Context {
  readonly archive: Archive;
  readonly subgraphUnits: readonly Table[];
  /** What the earlier parts found. */
  readonly found: TensorMetadata;
}

/** Reads one aspect of a tensor's metadata, so that damage to it loses no other. */
type Part = (table: Table, context: Context) => TensorMetadata | Promise<TensorMetadata>;

function filesOf(table: Table, ...types: number[]): Table[] {
  return table.tables(ABOUT_TENSOR.files).filter((file) => types.includes(file.byte(FILE.type)));
}

/** A file's lines, without the empty ones at its end. */
async function wordsIn(file: Table, archive: Archive): Promise<string[]> {
  const lines = await archive.lines(file.string(FILE.name));
  return lines.slice(0, lines.findLastIndex(Boolean) + 1);
}

function optionsOf(units: readonly Table[], type: number): Table | undefined {
  return units.find((unit) => unit.byte(0) === type)?.table(1);
}

function boxLayout(boxes: Table): BoxLayout | undefined {
  const usual = BOX_FIELDS[boxes.byte(BOXES.type) - 1];
  if (!usual) return undefined;
  const positions = boxes.numbers(BOXES.positions);
  const fields = positions.length === 0 ? [...usual] : usual.map((_, at) => usual[positions.indexOf(at)]);
  if (!fields.every(Boolean)) throw new Error("the order of a box's numbers is damaged");
  return { fields, units: boxes.bool(BOXES.inPixels) ? "pixel" : "fraction" };
}

const names: Part = (table) => ({
  name: table.string(ABOUT_TENSOR.name) || undefined,
  description: table.string(ABOUT_TENSOR.description) || undefined,
});

const content: Part = (table) => {
  const union = table.table(ABOUT_TENSOR.content);
  const properties = union.table(1);
  switch (union.byte(0)) {
    case CONTENT_TYPE.features:
      return { content: "features" };
    case CONTENT_TYPE.image:
      return { content: "image", colorSpace: COLOR_SPACES[properties.byte(IMAGE.colorSpace)] };
    case CONTENT_TYPE.boxes:
      return { content: "boxes", boxLayout: boxLayout(properties) };
    case CONTENT_TYPE.audio: {
      const [sampleRate, channels] = [AUDIO.sampleRate, AUDIO.channels].map(
        (field) => properties.int32(field) >>> 0 || undefined,
      );
      return { content: "audio", sampleRate, channels };
    }
    default:
      return {};
  }
};

const normalization: Part = (table) => {
  const options = optionsOf(table.tables(ABOUT_TENSOR.processUnits), UNIT_TYPE.normalization);
  if (!options) return {};
  const [mean, std] = [NORMALIZATION.mean, NORMALIZATION.std].map((field) => options.numbers(field, "float32"));
  if (!mean.length || !std.length || std.includes(0) || ![...mean, ...std].every(Number.isFinite)) {
    throw new Error("the normalization needs a finite mean, and a finite std other than 0");
  }
  return { normalization: { mean, std } };
};

/** Of several files, the first often holds ids such as `/m/01yrx`. They stand in where the English one has no name. */
const labels: Part = async (table, { archive }) => {
  const [first] = filesOf(table, FILE_TYPE.axisLabels, FILE_TYPE.valueLabels);
  if (!first) return {};
  const type = first.byte(FILE.type);
  const labelsFor = type === FILE_TYPE.axisLabels ? "positions" : "values";
  const files = filesOf(table, type);
  const english = files.findIndex((file) => ENGLISH.test(file.string(FILE.locale)));
  const names = await wordsIn(files[Math.max(english, 0)], archive);
  // Ultralytics lists the file with its properties as labels.
  if (names.length === 1 && /^\{.*\}$/.test(names[0])) return {};
  const ids = english > 0 ? await wordsIn(first, archive).catch(() => []) : [];
  const length = Math.max(names.length, ids.length);
  return { labels: Array.from({ length }, (_, i) => names[i] || ids[i] || ""), labelsFor };
};

/** The threshold is for calibrated scores, so it is left out with a damaged calibration. */
const scoring: Part = async (table, { archive, found }) => {
  const units = table.tables(ABOUT_TENSOR.processUnits);
  const scoreThreshold = optionsOf(units, UNIT_TYPE.threshold)?.float32(0);
  const options = optionsOf(units, UNIT_TYPE.calibration);
  if (!options) return { scoreThreshold };
  const [file] = filesOf(table, FILE_TYPE.calibration);
  if (!file) throw new Error("the score calibration names no file");
  const lines = await archive.lines(file.string(FILE.name));
  return { scoreThreshold, scoreCalibration: readCalibration(options, lines, found.labels?.length) };
};

/** Lines of `TOKEN ID` as a list by id. Other lines are tokens, in the order of their ids. */
function tokensById(lines: string[]): string[] {
  const tokens: string[] = [];
  for (const line of lines) {
    if (!/^[^ ]+ \d+$/.test(line)) return lines;
    const space = line.indexOf(" ");
    const id = Number(line.slice(space));
    if (id >= lines.length + MOST_SKIPPED_IDS) return lines;
    while (tokens.length < id) tokens.push("");
    tokens[id] = line.slice(0, space);
  }
  return tokens;
}

function tokenizerIn(table: Table, { subgraphUnits }: Context): [keyof typeof TOKENIZER_FILES, Table] | undefined {
  const units = [...table.tables(ABOUT_TENSOR.processUnits), ...subgraphUnits];
  for (const kind of ["bert", "sentencePiece", "regex"] as const) {
    const options = optionsOf(units, UNIT_TYPE[kind]);
    if (options) return [kind, options];
  }
  return undefined;
}

/** The tokenizer is reported even where its vocabulary is damaged. */
const tokenizer: Part = (table, context) => {
  const found = tokenizerIn(table, context);
  if (!found) return {};
  const [kind, options] = found;
  return { tokenizer: kind === "regex" ? { kind, delimiter: options.string(REGEX_TOKENIZER.delimiter) } : { kind } };
};

const vocabulary: Part = async (table, context) => {
  const found = tokenizerIn(table, context);
  const file = found?.[1].tables(TOKENIZER_FILES[found[0]])[0] ?? filesOf(table, FILE_TYPE.vocabulary)[0];
  return { vocabulary: file && tokensById(await wordsIn(file, context.archive)) };
};

/** Together these read a `TensorMetadata` table. */
export const tensorParts: readonly Part[] = [names, content, normalization, labels, scoring, tokenizer, vocabulary];
