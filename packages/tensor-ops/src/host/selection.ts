import { type Tensor, zeros } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";

/** Gives the coordinates of each element that is not 0, one to a row. */
export const findNonzero: HostFunction<null> = {
  name: "findNonzero",
  run([{ shape, data }]) {
    let count = 0;
    for (const element of data) if (Number(element) !== 0) count++;
    const coordinates = zeros("int64", [count, shape.length]);
    // A coordinate fits the low half of its int64, so no bigint is needed.
    const halves = new Int32Array(coordinates.data.buffer);
    for (let position = 0, row = 0; row < count; position++) {
      if (Number(data[position]) === 0) continue;
      for (let axis = shape.length - 1, rest = position; axis >= 0; rest = Math.floor(rest / shape[axis--])) {
        halves[2 * (row * shape.length + axis)] = rest % shape[axis];
      }
      row++;
    }
    return [coordinates];
  },
};

/** Gives the distinct elements in the order in which they first appear, and each element's place among them. */
export const findUnique: HostFunction<{ readonly indexType: "int32" | "int64" }> = {
  name: "findUnique",
  run([{ dtype, shape, data, quantization }], { indexType }) {
    const indices = zeros(indexType, shape);
    const distinct = zeros(dtype, shape).data;
    const places = new Map<unknown, number>();
    for (const [position, element] of data.entries()) {
      let place = places.get(element);
      if (place === undefined) {
        place = places.size;
        places.set(element, place);
        distinct[place] = element;
      }
      indices.data[position] = indexType === "int64" ? BigInt(place) : place;
    }
    const values = { dtype, shape: [places.size], data: distinct.slice(0, places.size) };
    return [(quantization ? { ...values, quantization } : values) as Tensor, indices];
  },
};
