import { elementCount } from "@kernlet/tensor-types";
import { idsToStrings, stringsToIds } from "../host/string-ids.ts";
import { pinAll } from "../sizes/shapes.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

function isStrings(input: unknown): input is Operand {
  return typeof input === "object" && input !== null && "storage" in input && (input as Operand).dtype === "string";
}

/**
 * Lets kernels move and compare strings: `prepare` gets its string inputs as int32 ids, which are equal where the
 * strings are, and its int32 results are turned back.
 */
export function withStringsAsIds<Inputs extends readonly unknown[], Result extends Operand | readonly Operand[]>(
  trace: Trace,
  inputs: Inputs,
  prepare: (inputs: Inputs) => Result,
): Result {
  const texts = inputs.flat().filter(isStrings) as Operand[];
  if (texts.length === 0) return prepare(inputs);
  const poolSize = texts.reduce((count, { shape }) => count + elementCount(pinAll(shape)), 1);
  const [pool, ...ids] = trace.host(stringsToIds, texts, { poolSize }, [
    { dtype: "string", shape: [poolSize] },
    ...texts.map(({ shape }) => ({ dtype: "int32", shape }) as const),
  ]);
  const toIds = (input: unknown): unknown =>
    Array.isArray(input) ? input.map(toIds) : isStrings(input) ? ids[texts.indexOf(input)] : input;
  const toStrings = (output: Operand): Operand =>
    output.dtype === "int32"
      ? trace.host(idsToStrings, [pool, output], null, [{ dtype: "string", shape: output.shape }])[0]
      : output;
  const result: Operand | readonly Operand[] = prepare(toIds(inputs) as Inputs);
  return ("storage" in result ? toStrings(result) : result.map(toStrings)) as Result;
}
