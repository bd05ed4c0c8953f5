import type { Kernel } from "../../ir/nodes.ts";
import { printShader } from "../wgsl.ts";
import { generalize } from "./generalize.ts";
import { LiteralTable } from "./literal-table.ts";
import { outlineOf } from "./outline.ts";

/** How to run one kernel. */
export interface ShaderUse {
  /** Its position in {@link SharedShaders.shaders}. */
  readonly shader: number;
  /**
   * The content of one more uniform buffer, at binding `kernel.parameters.length`, padded to 16 bytes.
   * If it is empty, the shader has no such binding.
   */
  readonly literals: Uint32Array;
}

/** The result of {@link shareShaders}. */
export interface SharedShaders {
  /** WGSL modules with the entry point `main`. */
  readonly shaders: string[];
  /** One for each kernel. */
  readonly uses: ShaderUse[];
}

/**
 * Prints kernels as WGSL, with one shader for all that differ only in their numeric literals and names. They are bound
 * and dispatched as for `printWgsl`, but every buffer must be padded to a multiple of 16 bytes.
 * @throws `Unsupported` as `printWgsl` does.
 */
export function shareShaders(kernels: readonly Kernel[]): SharedShaders {
  const families = new Map<string, { positions: number[]; literals: (readonly number[])[] }>();
  kernels.forEach((kernel, position) => {
    const { key, literals } = outlineOf(kernel);
    const family = families.get(key) ?? { positions: [], literals: [] };
    families.set(key, family);
    family.positions.push(position);
    family.literals.push(literals);
  });
  const uses = new Array<ShaderUse>(kernels.length);
  const shaders = [...families.values()].map(({ positions, literals }, shader) => {
    const members = positions.map((position) => kernels[position]);
    const table = new LiteralTable(members[0].parameters.length);
    const common = generalize(members, literals, table);
    positions.forEach((position, i) => {
      uses[position] = { shader, literals: table.wordsOf(i) };
    });
    return printShader(common, "main", true);
  });
  return { shaders, uses };
}
