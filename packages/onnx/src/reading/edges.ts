// A model's inputs and outputs, which keep the types that the file declares.
import type { Value } from "@kernlet/graph";
import { quote } from "@kernlet/tensor-types";
import { damaged, Unsupported } from "../errors.ts";
import { VALUE_INFO } from "../format/fields.ts";
import type { Message } from "../format/message.ts";
import { type Declared, readDeclared, workingType } from "../tensors/types.ts";
import { type Item, isTensor } from "./items.ts";
import type { GraphWriter } from "./writer.ts";

export function readInput(info: Message): Value {
  const name = info.string(VALUE_INFO.name);
  const { dtype, shape, ...named } = readDeclared(info);
  if (!dtype) throw damaged(`the input ${quote(name)} has no type`);
  return { name, dtype, shape: shape ?? [], ...named, ...(!shape && { anyRank: true }) };
}

/** An input in the type that the graph computes in. */
export function widened(writer: GraphWriter, input: Value): Value {
  const dtype = workingType(input.dtype);
  Object.assign(writer, { label: "Cast", name: input.name });
  return dtype === input.dtype ? input : writer.op("cast", [input], {}, dtype);
}

/** A result under its output's name and declared type. */
export function writeOutput(writer: GraphWriter, info: Message, result: Item): Value {
  const name = info.string(VALUE_INFO.name);
  if (!isTensor(result)) throw new Unsupported(`an output that is ${"sequence" in result ? "a sequence" : "optional"}`);
  // The file declares ZipMap's result as a sequence of maps, which here is a table with a column for each key.
  const { labels } = result;
  const declared: Declared = labels ? result : readDeclared(info);
  const { dtype = result.dtype, shape = [-1], dimensionNames } = declared;
  const isNarrowed = dtype !== result.dtype && workingType(dtype) === result.dtype;
  Object.assign(writer, { label: isNarrowed ? "Cast" : "Identity", name });
  return writer.node(isNarrowed ? "cast" : "identity", [result], {}, [
    { name, dtype, shape, ...(labels && { labels }), ...(dimensionNames && { dimensionNames }) },
  ])[0];
}
