import { convert } from "@kernlet/convert";
import { elementCount, formatType, KernletError, quote, type Shape, type Tensor, tensor } from "@kernlet/tensor-types";
import type { TensorInfo } from "kernlet";
import { fitInput } from "./fit.ts";
import type { Reader } from "./reader.ts";
import { decodeText } from "./text.ts";

const MOST_AXES = 16;

function invalid(problem: string): KernletError {
  return new KernletError("InvalidValue", problem);
}

/** The shape of nested lists, and their values in order. */
function flatten(nested: unknown): { shape: Shape; values: unknown[] } {
  const shape: number[] = [];
  let values = [nested];
  while (Array.isArray(values[0]) && shape.length < MOST_AXES) {
    const { length } = values[0];
    if (values.some((row) => !Array.isArray(row) || row.length !== length)) {
      throw invalid(`the lists along axis ${shape.length} differ in length`);
    }
    shape.push(length);
    values = values.flat();
  }
  return { shape, values };
}

function tensorOf(values: unknown[], shape: Shape, input: TensorInfo): Tensor {
  const { name, dtype } = input;
  const each = <T>(kind: string, isValid: (value: unknown) => boolean): T[] => {
    const at = values.findIndex((value) => !isValid(value));
    if (at < 0) return values as T[];
    throw invalid(
      `input ${quote(name)} is ${formatType(input)} and takes ${kind}, got ${JSON.stringify(values[at]).slice(0, 40)}`,
    );
  };
  if (dtype === "string")
    return tensor(
      dtype,
      shape,
      each<string>("strings", (value) => typeof value === "string"),
    );
  if (dtype === "bool")
    return tensor(
      dtype,
      shape,
      each("true or false", (value) => [true, false, 0, 1].includes(value as number)).map(Number),
    );
  if (!dtype.includes("int"))
    return tensor(
      "float64",
      shape,
      each<number>("numbers", (value) => typeof value === "number"),
    );
  const kind = input.quantization ? "its stored whole numbers" : "whole numbers";
  return convert(tensor("float64", shape, each<number>(kind, Number.isSafeInteger)), "int64");
}

/** Reads a value, nested lists, a flat list that fills a fixed shape, or an object with one of these under the input's name. */
export const readJson: Reader = async (file, { input }) => {
  const parsed = JSON.parse(decodeText(await file.whole()));
  const isByName = typeof parsed === "object" && parsed !== null && !Array.isArray(parsed);
  const names = [input.name, ...(input.aliases ?? [])];
  const key = isByName ? names.find((name) => Object.hasOwn(parsed, name)) : undefined;
  if (isByName && key === undefined) throw invalid(`the JSON object has no key ${names.map(quote).join(" or ")}`);
  const { shape, values } = flatten(key === undefined ? parsed : parsed[key]);
  const isFixed = !input.anyRank && !input.shape.includes(-1);
  const fillsShape = shape.length <= 1 && isFixed && values.length === elementCount(input.shape);
  return { tensors: [fitInput(tensorOf(values, fillsShape ? input.shape : shape, input), input)] };
};
