import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** What a target writes, by file name. */
export type Files = Readonly<Record<string, string | Uint8Array>>;

/** Writes files into a folder and leaves its others alone. None is replaced until all have been written in full. */
export async function writeFiles(folder: string, files: Files): Promise<void> {
  await mkdir(folder, { recursive: true });
  const inTheWay = (await readdir(folder, { withFileTypes: true })).find(
    (entry) => entry.isDirectory() && Object.hasOwn(files, entry.name),
  );
  if (inTheWay) throw new Error(`${inTheWay.name} is a folder`);
  const staging = await mkdtemp(join(folder, ".kernlet-"));
  try {
    for (const [name, content] of Object.entries(files)) await writeFile(join(staging, name), content);
    for (const name of Object.keys(files)) await rename(join(staging, name), join(folder, name));
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
