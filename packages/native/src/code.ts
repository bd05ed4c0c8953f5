import type { CodeBuilder } from "@kernlet/compiler/core";
import { CModuleBuilder, type Kernel } from "@kernlet/kerngen";
import type { DeviceCode } from "@kernlet/runtime";
import type { Library } from "./build/builder.ts";
import type { Cpu } from "./cpu.ts";

/** The kernels of one run, as C. */
export interface NativeCode extends DeviceCode {
  readonly library: Library;
  /** Each kernel's name, in the order of the library's functions. */
  readonly names: readonly string[];
}

/** Reading the vector headers takes a compiler as long as this much of the kernels does. */
const LEAST_FILE_LENGTH = 30_000;

/** The kernels whose tiles fill the registers. */
const TILED = ["matmul", "blocks", "attention", "winograd"];

/** gcc moves an epilogue's constants out of the loops around a tile, and then finds room for them by spilling its sums. */
function withoutHoisting(text: string): string {
  const forGcc = (lines: string): string => `#if !defined(__clang__)\n${lines}\n#endif\n`;
  const off = '#pragma GCC optimize("no-gcse", "no-move-loop-invariants", "no-tree-pre", "no-tree-loop-im")';
  return forGcc(`#pragma GCC push_options\n${off}`) + text + forGcc("#pragma GCC pop_options");
}

/** A kernel's function, with the signature that all share. */
function entryOf({ parameters, scratchBytes }: Kernel, name: string, index: number): string {
  const pointers = parameters.map((_, i) => `(void *)(memory + table[${i}])`);
  const args = [...pointers, ...(scratchBytes > 0 ? ["scratch"] : []), "begin", "end"];
  const signature = "char *memory, const uint32_t *table, char *scratch, int32_t begin, int32_t end";
  return `__attribute__((visibility("default"))) void kernlet_${index}(${signature}) {\n  ${name}(${args.join(", ")});\n}\n`;
}

/** Deals out items, the heaviest first, each to the lightest of some piles. */
function dealt(weights: readonly number[], count: number): number[][] {
  const piles = Array.from({ length: count }, () => ({ weight: 0, items: [] as number[] }));
  for (const item of [...weights.keys()].sort((a, b) => weights[b] - weights[a])) {
    const lightest = piles.reduce((a, b) => (b.weight < a.weight ? b : a));
    lightest.weight += weights[item];
    lightest.items.push(item);
  }
  return piles.map(({ items }) => items);
}

/** Gathers kernels into a library for a CPU. */
export function newCode({ flags }: Cpu): CodeBuilder {
  const module = new CModuleBuilder({ static: true });
  const indices = new Map<string, number>();
  const added: { readonly name: string; readonly entry: string; readonly isTiled: boolean }[] = [];
  return {
    add(kernel) {
      // A custom operator's kernel is named by the model.
      const printed = module.add({ ...kernel, name: "code" });
      if (!indices.has(printed)) {
        const index = added.length;
        indices.set(printed, index);
        added.push({
          name: `${kernel.name}_${index}`,
          entry: entryOf(kernel, printed, index),
          isTiled: TILED.includes(kernel.name),
        });
      }
      return added[indices.get(printed) as number].name;
    },
    finish(): NativeCode {
      const { head, functions } = module.parts();
      const texts = added.map(({ entry, isTiled }, i) =>
        isTiled ? withoutHoisting(functions[i] + entry) : functions[i] + entry,
      );
      const content = head + texts.join("");
      const files = (most: number): string[] => {
        const count = Math.min(most, texts.length, Math.ceil(content.length / LEAST_FILE_LENGTH)) || 1;
        const lengths = texts.map(({ length }) => length);
        return dealt(lengths, count).map((pile) => head + pile.map((i) => texts[i]).join(""));
      };
      return { device: "native", names: added.map(({ name }) => name), library: { content, flags, files } };
    },
  };
}
