// The operators of ai.onnx.ml keep their tables in attributes, whose names end in their types.
import type { Value } from "@kernlet/graph";
import { type Shape, type Tensor, tensor } from "@kernlet/tensor-types";
import { damaged } from "../../errors.ts";
import type { NodeReader } from "../../reading/node.ts";

export function stringsOf(strings: readonly string[]): Tensor {
  return tensor("string", [strings.length], strings);
}

/** The one attribute, of those that begin with `stem`, that is not empty. */
export function listOf(n: NodeReader, stem: string): Tensor {
  const readers: Record<string, (name: string) => Tensor> = {
    strings: (name) => stringsOf(n.strings(name)),
    int64s: (name) => n.int64s(name, "ints"),
    ints: (name) => n.int64s(name, "ints"),
    floats: (name) => floatTensor(n.floats(name)),
    tensor: (name) => n.tensor(name).read(),
  };
  const lists = Object.entries(readers).flatMap(([kind, read]) =>
    n.has(`${stem}_${kind}`) ? read(`${stem}_${kind}`) : [],
  );
  const filled = lists.filter(({ data }) => data.length > 0);
  const list = filled[0] ?? lists[0];
  if (list?.shape.length !== 1 || filled.length > 1) throw damaged(`there must be one list of ${stem}`);
  return list;
}

function floatTensor(floats: ArrayLike<number>, shape: Shape = [floats.length]): Tensor {
  return tensor("float32", shape, Float32Array.from(floats));
}

/** A float32 constant, which by default is a vector. */
export function floatsOf(n: NodeReader, floats: ArrayLike<number>, shape?: Shape): Value {
  return n.writer.constant(floatTensor(floats, shape));
}

/** An attribute of floats as a constant matrix of so many rows. */
export function matrixOf(n: NodeReader, name: string, rows: number): Value {
  const floats = n.floats(name);
  if (!(rows > 0) || floats.length % rows !== 0) throw damaged(`${floats.length} ${name} do not make ${rows} rows`);
  return floatsOf(n, floats, [rows, floats.length / rows]);
}

/** The input as `[rows, features]`, where a vector is one row. */
export function rowsOf(n: NodeReader, dtype: Value["dtype"] = "float32", input = n.input()): Value {
  return n.op("flatten", [n.cast(input, dtype)], { axis: -1 });
}
