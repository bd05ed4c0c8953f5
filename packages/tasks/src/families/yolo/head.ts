// What all YOLO heads share: one table with a line for each box, and for masks a second output of prototypes.
import type { Shape } from "@kernlet/tensor-types";
import type { Outline } from "../../answers/reading.ts";
import type { Size } from "../../image/pixels.ts";

/** The strides of the usual heads, of those for large images, and of those for small things. */
const STRIDES = [
  [8, 16, 32],
  [8, 16, 32, 64],
  [4, 8, 16, 32],
  [16, 32],
];

/** Where the table and any prototypes are among the outputs. */
export interface Head {
  readonly table: number;
  readonly shape: Shape;
  readonly prototypes?: number;
}

export function headOf({ shapes }: Outline): Head | undefined {
  const table = shapes.findIndex((shape) => shape.length === 3 && shape[0] === 1);
  const prototypes = shapes.findIndex((shape) => shape.length === 4);
  // Some exports add each level's raw grid, with five axes.
  const others = shapes.filter((shape, i) => i !== table && i !== prototypes && shape.length !== 5);
  if (table < 0 || others.length > 0) return undefined;
  return { table, shape: shapes[table], prototypes: prototypes < 0 ? undefined : prototypes };
}

export function cellsAt({ width, height }: Size, stride: number): number {
  return Math.ceil(width / stride) * Math.ceil(height / stride);
}

/** The strides whose grids have so many cells in all. */
export function stridesFor(input: Size, cells: number): readonly number[] | undefined {
  return STRIDES.find((strides) => strides.reduce((sum, stride) => sum + cellsAt(input, stride), 0) === cells);
}
