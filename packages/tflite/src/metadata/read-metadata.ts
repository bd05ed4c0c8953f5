import type { Metadata, TensorMetadata } from "@kernlet/graph";
import type { Bytes } from "@kernlet/graph/files";
import { itemAt } from "../errors.ts";
import { Archive } from "../format/archive.ts";
import { BUFFER, METADATA, MODEL, SUBGRAPH } from "../format/fields.ts";
import { Table } from "../format/flatbuffer.ts";
import { ModelFile } from "../format/model-file.ts";
import { tensorParts } from "./about-tensor.ts";
import { ABOUT_MODEL, ABOUT_SUBGRAPH } from "./fields.ts";

const IDENTIFIER = "M001";
const MOST_PROBLEMS = 20;
/** The most bytes that the files read from a model's archive may unpack to, together. */
const MOST_UNPACKED = 16 * 2 ** 20;
const PROPERTY_FILE = /meta[^/]*\.(txt|json)$/i;
const MOST_PROPERTY_FILES = 16;

/** Adds to `target` the fields that `read` finds, or to `problems` why it finds none. */
async function collect<T extends object>(
  target: T,
  problems: string[],
  place: string,
  read: () => Partial<T> | Promise<Partial<T>>,
): Promise<void> {
  try {
    Object.assign(target, Object.fromEntries(Object.entries(await read()).filter(([, value]) => value !== undefined)));
  } catch (error) {
    // The flatbuffer's errors speak of the model, which is sound.
    const { message, code } = error as Error & { code?: string };
    if (problems.length < MOST_PROBLEMS)
      problems.push(`${place}: ${code === "InvalidModel" ? "the metadata is damaged" : message}`);
  }
}

function rootOf(block: Uint8Array): Table {
  if (String.fromCharCode(...block.subarray(4, 8)) === IDENTIFIER) return new Table(new ModelFile(block), 0);
  throw new Error(`the metadata lacks its identifier, ${IDENTIFIER}`);
}

/** An archive that cannot be listed has none. That is a problem only where the metadata names a file. */
function propertyFilesIn(archive: Archive): string[] {
  try {
    const names = archive.isPlainlyThere ? archive.names() : [];
    return names.filter((name) => PROPERTY_FILE.test(name)).slice(0, MOST_PROPERTY_FILES);
  } catch {
    return [];
  }
}

/**
 * Reads the metadata of a file that `readTflite` accepts, with the labels and vocabularies in its archive, if it has any.
 * Damage to the metadata is no error: `problems` says what is left out. The result shares nothing with `bytes`.
 */
export async function readTfliteMetadata(bytes: Bytes): Promise<Metadata | undefined> {
  const file = new ModelFile(bytes);
  const model = new Table(file, 0);
  const entry = model.tables(MODEL.metadata).find((own) => own.string(METADATA.name) === "TFLITE_METADATA");
  const archive = new Archive(bytes, MOST_UNPACKED);
  const propertyFiles = propertyFilesIn(archive);
  if (!entry && propertyFiles.length === 0) return undefined;

  const main = itemAt(model.tables(MODEL.subgraphs), 0, "subgraph");
  const blanks = (field: number): TensorMetadata[] => main.numbers(field).map(() => ({}));
  const problems: string[] = [];
  const metadata: Metadata = { inputs: blanks(SUBGRAPH.inputs), outputs: blanks(SUBGRAPH.outputs), problems };
  for (const name of propertyFiles) {
    await collect(metadata, problems, "properties", async () => ({
      properties: { ...metadata.properties, [name]: (await archive.lines(name)).join("\n") },
    }));
  }
  if (!entry) return metadata;
  const block = itemAt(model.tables(MODEL.buffers), entry.int32(METADATA.buffer), "buffer").payload(
    BUFFER.data,
    BUFFER.offset,
  );

  const readSide = async (subgraph: Table, side: "inputs" | "outputs"): Promise<void> => {
    const [tables, tensors] = [subgraph.tables(ABOUT_SUBGRAPH[side]), metadata[side]];
    if (tables.length > 0 && tables.length !== tensors.length) {
      problems.push(`${side}: the metadata describes ${tables.length}, and the model has ${tensors.length}`);
      return;
    }
    const subgraphUnits = side === "inputs" ? subgraph.tables(ABOUT_SUBGRAPH.inputProcessUnits) : [];
    for (const [i, table] of tables.entries()) {
      const found = tensors[i];
      for (const part of tensorParts)
        await collect(found, problems, `${side}[${i}]`, () => part(table, { archive, subgraphUnits, found }));
    }
  };

  await collect(metadata, problems, "model", async () => {
    const root = rootOf(file.read(block));
    for (const key of ["name", "description", "version", "author", "license"] as const) {
      await collect(metadata, problems, key, () => ({ [key]: root.string(ABOUT_MODEL[key]) || undefined }));
    }
    const [subgraph] = root.tables(ABOUT_MODEL.subgraphs);
    if (subgraph) for (const side of ["inputs", "outputs"] as const) await readSide(subgraph, side);
    return {};
  });
  return metadata;
}
