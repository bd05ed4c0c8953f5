import type { Value } from "@kernlet/graph";
import { zeros } from "@kernlet/tensor-types";
import { Unsupported } from "../errors.ts";
import { ATTRIBUTE } from "../format/fields.ts";
import type { Message } from "../format/message.ts";
import { type FileNode, fullName } from "../format/structure.ts";
import { readDeclared, workingType } from "../tensors/types.ts";
import type { NodeReader } from "./node.ts";

/** The getters of the attributes that a custom operator can be given, by their numbers in `AttributeType`. */
const GETTERS = [undefined, "float", "int", "string", "tensor", undefined, "floats", "ints", "strings"] as const;

/**
 * Writes an operator that has no row as a custom one, which the caller may supply. An output whose type the file does
 * not declare has that of the first input.
 */
export function writeCustom(reader: NodeReader, node: FileNode, declarations: ReadonlyMap<string, Message>): Value[] {
  if (node.domain === "" || node.domain.startsWith("ai.onnx.")) throw new Unsupported();
  // An input that is left out before another keeps its place, as an empty tensor.
  const inputs = node.inputs
    .slice(0, node.inputs.findLastIndex(Boolean) + 1)
    .map((_, position) => reader.optional(position) ?? reader.writer.constant(zeros("float32", [0])));
  const attributes = [...node.attributes].map(([name, { message }]) => {
    const getter = GETTERS[message.integer(ATTRIBUTE.type)];
    if (!getter) throw new Unsupported();
    return [name, getter === "tensor" ? reader.tensor(name).read() : reader[getter](name)];
  });
  const types = node.outputs.map((name) => {
    const info = declarations.get(name);
    return workingType((info && readDeclared(info).dtype) ?? inputs[0]?.dtype ?? "float32");
  });
  return reader.writer.node(`custom:${fullName(node)}`, inputs, { attributes: Object.fromEntries(attributes) }, types);
}
