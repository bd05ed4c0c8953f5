import { quote } from "@kernlet/tensor-types";
import { type Bundle, loadBundle } from "kernlet";
import { EXIT, stage } from "../failure.ts";
import { openInputFile } from "../inputs/file.ts";
import { formatBytes, formatName, section, table } from "../terminal/text.ts";

/** A MediaPipe `.task` file. */
export interface BundleFile {
  readonly path: string;
  readonly source: URL | Uint8Array;
  readonly bundle: Pick<Bundle, "files" | "models" | "read">;
}

/** All that `kernlet inspect` reports of a bundle. */
export interface BundleDescription {
  readonly format: "bundle";
  readonly models: readonly string[];
  readonly files: readonly { readonly name: string; readonly bytes: number }[];
}

/** Opens a file if it is a bundle. MediaPipe pads the start of its archives, and any other must have the extension. */
export function findBundle(path: string, source: BundleFile["source"]): Promise<BundleFile | undefined> {
  return stage(EXIT.badModel, quote(path), async () => {
    const head = source instanceof URL ? await (await openInputFile(path)).range(0, 4) : source.subarray(0, 4);
    const start = String.fromCharCode(...head);
    const isBundle = start === "\0\0PK" || (start.startsWith("PK") && /\.task$/i.test(path));
    return isBundle ? { path, source, bundle: await loadBundle(source) } : undefined;
  });
}

/** Lists a bundle's files, with their sizes when unpacked. */
export function describeBundle({ path, bundle }: BundleFile): Promise<BundleDescription> {
  return stage(EXIT.badModel, quote(path), async () => {
    const files: { name: string; bytes: number }[] = [];
    for (const name of bundle.files) files.push({ name, bytes: (await bundle.read(name)).length });
    return { format: "bundle", models: bundle.models, files };
  });
}

/** A bundle's models and other files as lines. */
export function formatBundle({ models, files }: BundleDescription): string[] {
  const list = (areModels: boolean): string[] => {
    const own = files.filter(({ name }) => models.includes(name) === areModels);
    const rows = own.map(({ name, bytes }) => [formatBytes(bytes), formatName(name)]);
    return table(rows, 1);
  };
  return [
    "A bundle: --model NAME picks one of its models",
    ...section("Models", list(true)),
    ...section("Other files", list(false)),
  ];
}
