import type { Detections } from "../../answers/answer.ts";
import type { ImageReading } from "../../answers/reading.ts";
import type { Size } from "../../image/pixels.ts";
import type { Box } from "../../image/region.ts";
import { type Family, inImage, PLAIN_BYTES } from "../family.ts";
import { cellsAt, headOf, stridesFor } from "./head.ts";
import { detectionsIn } from "./instances.ts";
import { Table } from "./table.ts";
import { usualForYolo } from "./ultralytics.ts";

/** The box of a line that has its centre in strides from its cell's corner, and the logarithms of its sides. */
function decoded(table: Table, line: number, cell: number, [stride, ...rest]: readonly number[], input: Size): Box {
  if (cell >= cellsAt(input, stride)) return decoded(table, line, cell - cellsAt(input, stride), rest, input);
  const [columns, across, down] = [Math.ceil(input.width / stride), stride / input.width, stride / input.height];
  const [width, height] = [Math.exp(table.at(line, 2)) * across, Math.exp(table.at(line, 3)) * down];
  const [x, y] = [
    (table.at(line, 0) + (cell % columns)) * across,
    (table.at(line, 1) + Math.floor(cell / columns)) * down,
  ];
  return { x: x - width / 2, y: y - height / 2, width, height };
}

function read(reading: ImageReading): Detections | undefined {
  const [head, { input }] = [headOf(reading), reading];
  const strides = head && stridesFor(input, head.shape[1]);
  if (!head || !strides) return undefined;
  const table = new Table(reading, head, 1);
  // Some exports decode by themselves. The last cell's centre is then near the far corner.
  const isDecoded = table.at(table.lines - 1, 0) > input.width / 4;
  const boxOf = (line: number): Box =>
    isDecoded ? table.centeredBox(line, input) : decoded(table, line, line, strides, input);
  return detectionsIn(reading, table, {
    classes: table.fields - 5,
    threshold: 0.3,
    mostOverlap: 0.45,
    candidates: (least) => table.candidates(5, least, boxOf),
  });
}

/** For each cell, a box, a score for any object, and one for each class. */
export const yolox: Family = {
  name: "yolox",
  wants: "[1, cells, 5 + classes]",
  includes: ({ shapes: [shape, ...others], input }) =>
    shape?.length === 3 &&
    shape[0] === 1 &&
    shape[2] > 5 &&
    others.length === 0 &&
    stridesFor(input, shape[1]) !== undefined,
  usual: (outline) => ({ ...usualForYolo(outline), assumed: PLAIN_BYTES, channelOrder: "bgr" }),
  read: /* @__PURE__ */ inImage(read),
};
