import type { BoxField, BoxLayout, TensorMetadata } from "@kernlet/graph";
import type { Table } from "../format/flatbuffer.ts";
import type { Archive } from "./archive.ts";
import {
  ABOUT_TENSOR,
  AUDIO,
  BOXES,
  CONTENT_TYPE,
  FILE,
  FILE_TYPE,
  IMAGE,
  NORMALIZATION,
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

/** Reads one aspect of a tensor's metadata, so that damage to it loses no other. */
type Part = (
  table: Table,
  archive: Archive,
  subgraphUnits: readonly Table[],
) => TensorMetadata | Promise<TensorMetadata>;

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

const threshold: Part = (table) => ({
  scoreThreshold: optionsOf(table.tables(ABOUT_TENSOR.processUnits), UNIT_TYPE.threshold)?.float32(0),
});

/** Further label files are translations of the first. */
const labels: Part = async (table, archive) => {
  for (const file of table.tables(ABOUT_TENSOR.files)) {
    const type = file.byte(FILE.type);
    if (type !== FILE_TYPE.axisLabels && type !== FILE_TYPE.valueLabels) continue;
    const labelsFor = type === FILE_TYPE.axisLabels ? "positions" : "values";
    return { labels: await archive.lines(file.string(FILE.name)), labelsFor };
  }
  return {};
};

/** Lines of `TOKEN ID` as a list by id. Other lines are tokens, in the order of their ids. */
function tokensById(lines: string[]): string[] {
  const tokens: string[] = [];
  for (const line of lines) {
    if (!/^\S+ \d+$/.test(line)) return lines;
    const space = line.indexOf(" ");
    const id = Number(line.slice(space));
    if (id >= lines.length + MOST_SKIPPED_IDS) return lines;
    while (tokens.length < id) tokens.push("");
    tokens[id] = line.slice(0, space);
  }
  return tokens;
}

const vocabulary: Part = async (table, archive, subgraphUnits) => {
  const units = [...table.tables(ABOUT_TENSOR.processUnits), ...subgraphUnits];
  const ofTokenizers = (["bert", "sentencePiece", "regex"] as const).flatMap(
    (tokenizer) => optionsOf(units, UNIT_TYPE[tokenizer])?.tables(TOKENIZER_FILES[tokenizer]) ?? [],
  );
  const file =
    ofTokenizers[0] ?? table.tables(ABOUT_TENSOR.files).find((own) => own.byte(FILE.type) === FILE_TYPE.vocabulary);
  return { vocabulary: file && tokensById(await archive.lines(file.string(FILE.name))) };
};

/** Together these read a `TensorMetadata` table. */
export const tensorParts: readonly Part[] = [names, content, normalization, threshold, labels, vocabulary];
