import { byteLength, type DataType, elementCount, formatType } from "@kernlet/tensor-types";
import type { EntryPoint, PlacedPort } from "./functions.ts";
import { comment, floatLiteral, stringLiteral } from "./text.ts";

/** The sizes that a caller's arena must have. */
export interface ArenaNeeds {
  readonly bytes: number;
  readonly alignment: number;
}

/** Small floats are bit patterns, and a complex number is two floats. */
function elementType(dtype: DataType): string {
  if (dtype === "float32" || dtype === "complex64") return "float";
  if (dtype === "float64") return "double";
  const bits = 8 * byteLength({ dtype, shape: [] });
  return `${dtype.startsWith("int") ? "" : "u"}int${bits}_t`;
}

/** The stem of the names of a port's macros and accessor, such as `model_input0`. */
export function stemOf(prefix: string, { scope }: EntryPoint, kind: "input" | "output", position: number): string {
  return `${prefix}${scope}_${kind}${position}`;
}

function portLines(stem: string, port: PlacedPort, isInput: boolean): string[] {
  const { name, dtype, shape, quantization, offset } = port;
  const list = (items: readonly unknown[]): string => `{${items.join(", ") || 0}}`;
  const macros: Record<string, string | number> = {
    NAME: stringLiteral(name),
    TYPE: `"${dtype}"`,
    RANK: shape.length,
    SHAPE: list(shape),
    COUNT: elementCount(shape),
    BYTES: byteLength(port),
    OFFSET: offset,
  };
  if (quantization?.axis !== undefined) {
    macros.AXIS = quantization.axis;
    macros.SCALES = list(quantization.scale.map(floatLiteral));
    macros.ZERO_POINTS = list(quantization.zeroPoint);
  } else if (quantization) {
    macros.SCALE = floatLiteral(quantization.scale);
    macros.ZERO_POINT = `(${quantization.zeroPoint})`;
  }
  const type = `${isInput ? "" : "const "}${elementType(dtype)} *`;
  return [
    comment(`${name}: ${formatType(port)}`),
    ...Object.entries(macros).map(([macro, value]) => `#define ${stem.toUpperCase()}_${macro} ${value}`),
    `static inline ${type}${stem}(void *arena) {`,
    `  return (${type})(void *)((unsigned char *)arena + ${stem.toUpperCase()}_OFFSET);`,
    "}\n",
  ];
}

/** The text of `model.h`. */
export function headerOf(prefix: string, entryPoints: readonly EntryPoint[], arena: ArenaNeeds): string {
  const macro = prefix.toUpperCase();
  const sections = entryPoints.flatMap((entry) => [
    comment(entry.description),
    `int ${prefix}_${entry.name}(void *arena);\n`,
    ...entry.inputs.flatMap((port, i) => portLines(stemOf(prefix, entry, "input", i), port, true)),
    ...entry.outputs.flatMap((port, i) => portLines(stemOf(prefix, entry, "output", i), port, false)),
  ]);
  return `/* Written by kernlet compile.

   Inputs, outputs and state all lie in an arena that the caller supplies. Write the inputs before every run, since a
   run uses their space again, and read the outputs before writing the next inputs. Runs on different arenas are
   independent. A function returns 0, or a status that ${prefix}_error explains.

   A quantized element stands for (element - ZERO_POINT) * SCALE. */
#ifndef ${macro}_KERNLET_H
#define ${macro}_KERNLET_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ${macro}_ARENA_BYTES ${arena.bytes}
#define ${macro}_ARENA_ALIGNMENT ${arena.alignment}

${sections.join("\n")}
/* What a status means. */
const char *${prefix}_error(int status);

/* The entry points above, as a table. The names are laid out as in TVM's C runtime: a 16-bit little-endian count,
   each name with a NUL after it, and a closing NUL. */
typedef int (*${prefix}_entry)(void *arena);
#define ${macro}_ENTRY_COUNT ${entryPoints.length}
extern const char ${prefix}_entry_names[];
extern const ${prefix}_entry ${prefix}_entries[${macro}_ENTRY_COUNT];

/* Each gives NULL if there is no such entry point. */
${prefix}_entry ${prefix}_entry_by_index(size_t index);
${prefix}_entry ${prefix}_entry_by_name(const char *name);

#ifdef __cplusplus
}
#endif

#endif
`;
}
