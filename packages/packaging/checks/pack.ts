import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run, tarballOf } from "../src/project.ts";
import { published } from "../src/workspace.ts";

/** Packs every released package once, as `pnpm publish` would, into a folder outside the checkout. */
export async function setup(project) {
  const scratch = await mkdtemp(join(tmpdir(), "kernlet-packages-"));
  for (const { name, folder } of published) await run(folder, "pnpm", "pack", "--out", tarballOf(scratch, name));
  project.provide("scratch", scratch);
  return () => rm(scratch, { recursive: true });
}
