import type { NodeRow, Rows } from "./row.ts";

const RANDOM_OPTIONS = 114;

/** The rows of a builtin, and of its spellings as a custom and a Flex operator, whose seeds are not read. */
function spellings(builtin: string, custom: string, operator: string, inputs: readonly number[]): Rows {
  const row: NodeRow = {
    operator,
    options: RANDOM_OPTIONS,
    inputs: () => inputs,
    // TensorFlow Lite keeps only the low 32 bits of each.
    seeds: (options) => [BigInt.asIntN(32, options.int64(0)), BigInt.asIntN(32, options.int64(1))],
  };
  return { [builtin]: row, [`custom:${custom}`]: row, [`custom:Flex${custom}`]: row };
}

/** Operators that draw samples. */
export const random: Rows = {
  ...spellings("RANDOM_UNIFORM", "RandomUniform", "randomUniform", [0]),
  ...spellings("RANDOM_STANDARD_NORMAL", "RandomStandardNormal", "randomNormal", [0]),
  ...spellings("MULTINOMIAL", "Multinomial", "multinomial", [0, 1]),
};
