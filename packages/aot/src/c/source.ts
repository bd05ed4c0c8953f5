import { encodeNamesBlob } from "@kernlet/func-registry";
import type { EntryPoint } from "./functions.ts";
import { stringLiteral } from "./text.ts";

/** The parts of `model.c`. */
export interface SourceParts {
  readonly kernels: string;
  readonly constants: Iterable<string>;
  readonly entryPoints: readonly EntryPoint[];
  readonly failures: readonly string[];
}

const SUPPORT = `#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The weights are little-endian."
#endif

/* An empty tensor may have the address of another, and a list is written in place. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wrestrict"
#endif

/* Each kernel knows its parameters' types, and which of them it only reads. */
#define AT(address) ((void *)(address))

KERNLET_INLINE bool is_set(const void *flag, size_t bytes) {
  bool any = false;
  for (size_t i = 0; i < bytes; i++) any |= ((const unsigned char *)flag)[i] != 0;
  return any;
}
`;

/** The name of the macro that bounds a model's loops. */
export function loopLimitOf(prefix: string): string {
  return `${prefix.toUpperCase()}_MAX_LOOP_ITERATIONS`;
}

function loopLimitText(prefix: string): string {
  return `/* The most iterations that the loops of one call may take together. */
#ifndef ${loopLimitOf(prefix)}
#define ${loopLimitOf(prefix)} UINT64_MAX
#endif
`;
}

function functionText(prefix: string, entry: EntryPoint, all: readonly EntryPoint[]): string {
  const first = all.find(({ body }) => body === entry.body) as EntryPoint;
  const uses = entry.body.length > 0 ? "  unsigned char *arena = memory;" : "  (void)memory;";
  const lines = first === entry ? [uses, ...entry.body, "  return 0;"] : [`  return ${prefix}_${first.name}(memory);`];
  return `int ${prefix}_${entry.name}(void *memory) {\n${lines.join("\n")}\n}\n`;
}

function tableText(prefix: string, entryPoints: readonly EntryPoint[]): string {
  const count = `${prefix.toUpperCase()}_ENTRY_COUNT`;
  // The literal's own NUL closes the blob.
  const names = encodeNamesBlob(entryPoints.map(({ name }) => name)).subarray(0, -1);
  return `const char ${prefix}_entry_names[] = ${stringLiteral(names)};
const ${prefix}_entry ${prefix}_entries[${count}] = {${entryPoints.map(({ name }) => `${prefix}_${name}`).join(", ")}};

${prefix}_entry ${prefix}_entry_by_index(size_t index) {
  return index < ${count} ? ${prefix}_entries[index] : NULL;
}

${prefix}_entry ${prefix}_entry_by_name(const char *name) {
  size_t index = 0;
  for (const char *own = ${prefix}_entry_names + 2; *own && strcmp(own, name) != 0; own += strlen(own) + 1) index++;
  return ${prefix}_entry_by_index(index);
}
`;
}

function errorText(prefix: string, failures: readonly string[]): string {
  const cases = ["no error", ...failures].map(
    (message, status) => `  case ${status}: return ${stringLiteral(message)};\n`,
  );
  return `const char *${prefix}_error(int status) {\n  switch (status) {\n${cases.join("")}  default: return "unknown status";\n  }\n}\n`;
}

/** The text of `model.c`, in pieces. */
export function* sourceOf(
  prefix: string,
  { kernels, constants, entryPoints, failures }: SourceParts,
): Generator<string> {
  yield '/* Written by kernlet compile: the kernels, their weights, and at the end the functions that call them. */\n#include "model.h"\n\n';
  yield `${kernels}\n`;
  yield* constants;
  yield [
    SUPPORT,
    loopLimitText(prefix),
    ...entryPoints.map((entry) => functionText(prefix, entry, entryPoints)),
    errorText(prefix, failures),
    tableText(prefix, entryPoints),
  ].join("\n");
}
