import type { EntryPoint } from "./functions.ts";
import { stemOf } from "./header.ts";

/** The text of `main.c`. */
export function exampleOf(prefix: string, main: EntryPoint): string {
  const macro = prefix.toUpperCase();
  const { inputs, outputs } = main;
  const usage = [...inputs.map((_, i) => ` INPUT${i}`), ...outputs.map((_, i) => ` OUTPUT${i}`)].join("");
  const transfer = (verb: string, kind: "input" | "output", position: number, argument: number): string => {
    const stem = stemOf(prefix, main, kind, position);
    return `  if (!${verb}_file(argv[${argument}], ${stem}(arena), ${stem.toUpperCase()}_BYTES)) return 1;\n`;
  };
  return `/* Written by kernlet compile. Reads each input from a file of raw bytes, runs the model once, and writes each output.

   cc -O2 -march=native model.c main.c -lm -o model */
#include <stdbool.h>
#include <stdio.h>

#include "model.h"

static _Alignas(${macro}_ARENA_ALIGNMENT) unsigned char arena[${macro}_ARENA_BYTES];
${inputs.length > 0 ? READ_FILE : ""}${outputs.length > 0 ? WRITE_FILE : ""}
int main(int argc, char **argv) {
  if (argc != ${1 + inputs.length + outputs.length}) {
    fprintf(stderr, "usage: %s${usage}\\n", argv[0]);
    return 2;
  }
  int status = ${prefix}_reset(arena);
${inputs.map((_, i) => transfer("read", "input", i, 1 + i)).join("")}  if (status == 0) status = ${prefix}_run(arena);
  if (status != 0) {
    fprintf(stderr, "%s\\n", ${prefix}_error(status));
    return 1;
  }
${outputs.map((_, i) => transfer("write", "output", i, 1 + inputs.length + i)).join("")}  return 0;
}
`;
}

const READ_FILE = `
static bool read_file(const char *path, void *data, size_t bytes) {
  FILE *file = fopen(path, "rb");
  if (!file) {
    perror(path);
    return false;
  }
  bool fits = fread(data, 1, bytes, file) == bytes && fgetc(file) == EOF;
  if (!fits) fprintf(stderr, "%s: the input must be exactly %lu bytes\\n", path, (unsigned long)bytes);
  fclose(file);
  return fits;
}
`;

const WRITE_FILE = `
static bool write_file(const char *path, const void *data, size_t bytes) {
  FILE *file = fopen(path, "wb");
  bool written = file && fwrite(data, 1, bytes, file) == bytes;
  if (file && fclose(file) != 0) written = false;
  if (!written) perror(path);
  return written;
}
`;
