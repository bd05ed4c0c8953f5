import { bytesOf, KernletError, type ReadTensor, type TensorType, zeros } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";

/** A table that stays where it is. A program that holds one cannot be stored. */
interface Table extends TensorType {
  readonly part: Required<ReadTensor>["part"];
  readonly fromEnd?: boolean;
}

/** Reads the rows that its input names from a model's file. */
export const readRows: HostFunction<Table> = {
  name: "readRows",
  run([indices], { dtype, shape: [rows, width], part, fromEnd }) {
    const result = zeros(dtype, [...indices.shape, width]);
    const bytes = bytesOf(result);
    for (let at = 0; at < indices.data.length; at++) {
      const index = Number(indices.data[at]);
      const row = index < 0 && fromEnd ? index + rows : index;
      if (row < 0 || row >= rows)
        throw new KernletError("IndexOutOfRange", `index ${index} is outside an axis of size ${rows}`);
      const own = bytesOf(part(row * width, (row + 1) * width));
      bytes.set(own, at * own.length);
    }
    return [result];
  },
};
