import { mkdir, mkdtemp, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { KernletError } from "@kernlet/tensor-types";
import type { Files } from "./files.ts";

async function replaceAll(folder: string, files: Files): Promise<Record<string, number>> {
  await mkdir(folder, { recursive: true });
  const inTheWay = (await readdir(folder, { withFileTypes: true })).find(
    (entry) => entry.isDirectory() && Object.hasOwn(files, entry.name),
  );
  if (inTheWay) throw new KernletError("WriteFailed", `${inTheWay.name} is a folder`);
  const staging = await mkdtemp(join(folder, ".kernlet-"));
  try {
    const sizes: Record<string, number> = {};
    for (const [name, chunks] of Object.entries(files)) {
      await writeFile(join(staging, name), chunks);
      sizes[name] = (await stat(join(staging, name))).size;
    }
    for (const name of Object.keys(files)) await rename(join(staging, name), join(folder, name));
    return sizes;
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

/**
 * Writes files into a folder and leaves its others alone. None is replaced until all have been written in full.
 * @returns The size of each in bytes, by name.
 * @throws `WriteFailed` if the file system refuses.
 */
export async function writeFiles(folder: string, files: Files): Promise<Record<string, number>> {
  try {
    return await replaceAll(folder, files);
  } catch (cause) {
    // Weights are packed as they are written, and a fault in that is not the folder's.
    if (!(cause instanceof Error && "syscall" in cause)) throw cause;
    throw new KernletError("WriteFailed", cause.message, { cause });
  }
}
