import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeEach, vi } from "vitest";
import { findCommand, needCommand } from "../../kerngen/test/support/tools.ts";

/** Gives a file's tests a cache of their own, and skips them where there is no compiler. Returns a maker of folders. */
export function useNative(): () => string {
  const root = mkdtempSync(join(tmpdir(), "kernlet-native-"));
  beforeEach((context) => {
    needCommand(context, "cc");
    vi.stubEnv("KERNLET_CACHE", join(root, "cache"));
    for (const name of ["CC", "CFLAGS", "CPU", "DEVICE"]) vi.stubEnv(`KERNLET_${name}`, undefined);
  });
  afterEach(() => vi.unstubAllEnvs());
  afterAll(() => rmSync(root, { recursive: true }));
  return () => mkdtempSync(join(root, "folder-"));
}

/** The paths of a cache's libraries. */
export const entriesIn = (cache: string) =>
  readdirSync(cache, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".so"))
    .map((name) => join(cache, name));

/** What a cache holds beside its keys' folders and their libraries. */
export const litterIn = (cache: string) =>
  readdirSync(cache, { recursive: true, encoding: "utf8" }).filter(
    (name) => !/^\w{32}(\/\w{32}-\w{32}\.so)?$/.test(name),
  );

/** A compiler that records its arguments and its C, and that a test can make wait or fail. */
export function spyCompiler(folder: string) {
  const at = (name: string) => join(folder, name);
  const read = (name: string) => readFileSync(at(name), "utf8");
  const script = `#!/bin/sh
    echo "$*" >> "${at("calls")}"
    cat *.c >> "${at("sources")}"
    if [ -e "${at("fails")}" ]; then echo "out of order" >&2; exit 1; fi
    # As in gcc, the work is another process's.
    if [ -e "${at("waits")}" ]; then
      (while [ -e "${at("waits")}" ]; do sleep 0.02; done) &
      echo $! >> "${at("waiting")}"
      wait
    fi
    exec "${findCommand("cc")}" "$@"`;
  for (const name of ["calls", "sources", "waiting"]) writeFileSync(at(name), "");
  writeFileSync(at("cc"), script, { mode: 0o755 });
  return {
    compiler: at("cc"),
    calls: () => read("calls").split("\n").slice(0, -1),
    sources: () => read("sources"),
    start: (mood: "waits" | "fails") => writeFileSync(at(mood), ""),
    stop: (mood: "waits" | "fails") => rmSync(at(mood)),
    /** The id of a process that waits, once there is one. */
    waiting: () => vi.waitUntil(() => Number.parseInt(read("waiting"), 10), { timeout: 60_000 }),
  };
}
