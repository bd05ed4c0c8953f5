import type { Graph, Metadata } from "@kernlet/graph";
import type { Bytes } from "@kernlet/graph/files";
import { type Content, type OnDisk, owned } from "./source.ts";
import type { Supply } from "./supply.ts";

/** What a reader gets besides the file. */
export interface ReadSettings {
  readonly seed?: number;
  readonly fallbackSeed?: number;
  readonly externalData: (location: string) => Bytes;
}

/** Reads one format. */
export interface Reader {
  read(file: Bytes, settings: ReadSettings): Graph | Promise<Graph>;
  /** The locations of the files that a model names, each with its least size. */
  externalFiles?(file: Bytes): ReadonlyMap<string, number>;
  metadata?(file: Bytes): Promise<Metadata | undefined>;
  /** The metadata of a format that has it in its graph. */
  describe?(graph: Graph): Metadata | undefined;
}

/** A file on a disk, until it is closed. Dropping it closes it too. */
export interface OpenFile extends Bytes {
  close(): void;
}

/** Only a host with a disk has one. */
export type OpenOnDisk = (file: OnDisk) => OpenFile;

/** Stops a reading that needs files which have not been fetched. */
class NotFetched extends Error {}

/** A model's files, from which its graph reads constants until they are closed. */
export class ModelFiles {
  private readonly reader: Reader;
  private readonly supply: Supply;
  private readonly open: OpenOnDisk | undefined;
  private readonly opened = new Map<OnDisk, OpenFile>();
  /** By location. The model's own file has none. */
  private readonly contents: Map<string | undefined, Content>;
  private described: Metadata | undefined;

  constructor(reader: Reader, supply: Supply, open?: OpenOnDisk) {
    this.reader = reader;
    this.supply = supply;
    this.open = open;
    this.contents = new Map([[undefined, supply.file]]);
  }

  /** The size of all that have been read. */
  get length(): number {
    return [...this.contents.values()].reduce((sum, { length }) => sum + length, 0);
  }

  /** Few models have external data, so it is looked for only once the reader has asked for some. */
  async graph(seeds: Omit<ReadSettings, "externalData">): Promise<Graph> {
    const read = async (): Promise<Graph> => {
      const graph = await this.reader.read(this.bytesOf(), { ...seeds, externalData: (at) => this.bytesOf(at) });
      this.described = this.reader.describe?.(graph);
      return graph;
    };
    try {
      return await read();
    } catch (error) {
      const sizes = error instanceof NotFetched && this.reader.externalFiles?.(this.bytesOf());
      if (!sizes) throw error;
      for (const [location, content] of await this.supply.external(sizes)) this.contents.set(location, content);
      return read();
    }
  }

  async metadata(): Promise<Metadata | undefined> {
    return this.described ?? this.reader.metadata?.(this.bytesOf());
  }

  /** Copies what is borrowed, for graphs that are read from now on, and says whether there was any. */
  own(): boolean {
    const borrowed = [...this.contents].filter(([, content]) => "borrowed" in content);
    for (const [location, content] of borrowed) this.contents.set(location, owned(content));
    return borrowed.length > 0;
  }

  /** Closes those on a disk. It holds on to no others, so a model can keep it without keeping their bytes. */
  readonly close: () => void = closer(this.opened);

  private bytesOf(location?: string): Bytes {
    const content = this.contents.get(location);
    if (!content) throw new NotFetched();
    if (!("path" in content)) return "borrowed" in content ? content.borrowed : content;
    const file = this.opened.get(content) ?? (this.open as OpenOnDisk)(content);
    this.opened.set(content, file);
    return file;
  }
}

function closer(opened: ReadonlyMap<unknown, OpenFile>): () => void {
  return () => {
    for (const file of opened.values()) file.close();
  };
}
