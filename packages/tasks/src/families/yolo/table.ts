import type { Candidate } from "../../answers/boxes.ts";
import { type Layers, layersOf } from "../../answers/grid.ts";
import type { ImageReading } from "../../answers/reading.ts";
import type { Size } from "../../image/pixels.ts";
import type { Box } from "../../image/region.ts";
import { COCO_POINTS } from "../skeletons.ts";
import type { Head } from "./head.ts";
import { ultralyticsOf } from "./ultralytics.ts";

/** A head's table. A line ends in a mask's coefficients or in keypoints, if the model has those. */
export class Table {
  readonly lines: number;
  /** How many numbers a line has before those. */
  readonly fields: number;
  readonly prototypes?: Layers & { readonly values: Float32Array };
  readonly keypoints?: readonly [count: number, each: number];
  private readonly values: Float32Array;
  private readonly lineStep: number;
  private readonly fieldStep: number;

  /** @param poseLength The length of a line that, without metadata, is taken for one person's with COCO's keypoints. */
  constructor(reading: ImageReading, { table, shape, prototypes }: Head, linesAxis: 1 | 2, poseLength?: number) {
    const { outputs, input } = reading;
    const [about, length] = [ultralyticsOf(reading), shape[3 - linesAxis]];
    const layers = prototypes === undefined ? undefined : layersOf(outputs[prototypes].tensor.shape, input);
    this.prototypes = layers && { ...layers, values: outputs[prototypes as number].values() };
    this.keypoints =
      about?.keypoints ?? (!about && !layers && length === poseLength ? [COCO_POINTS.length, 3] : undefined);
    this.lines = shape[linesAxis];
    this.fields = length - (layers?.channels ?? 0) - (this.keypoints?.reduce((a, b) => a * b) ?? 0);
    this.values = outputs[table].values();
    [this.lineStep, this.fieldStep] = linesAxis === 1 ? [length, 1] : [1, this.lines];
  }

  at(line: number, field: number): number {
    return this.values[line * this.lineStep + field * this.fieldStep];
  }

  /** What places are divided by to give fractions of the input. Some exports have pixels, and some fractions already. */
  unitOf(field: number, input: Size): Size {
    for (let line = 0; line < this.lines; line++) if (this.at(line, field) > 4) return input;
    return { width: 1, height: 1 };
  }

  /** The box of a line that starts with its centre and its size. */
  centeredBox(line: number, unit: Size): Box {
    const [width, height] = [this.at(line, 2) / unit.width, this.at(line, 3) / unit.height];
    return {
      x: this.at(line, 0) / unit.width - width / 2,
      y: this.at(line, 1) / unit.height - height / 2,
      width,
      height,
    };
  }

  /** The lines whose best class reaches a score. Before the classes, at field 4, may lie a score that multiplies them. */
  candidates(first: 4 | 5, least: number, boxOf: (line: number) => Box): Candidate[] {
    const { values, lineStep, fieldStep, fields } = this;
    const found: Candidate[] = [];
    for (let at = 0; at < this.lines; at++) {
      const factor = first === 5 ? this.at(at, 4) : 1;
      let [best, greatest] = [first as number, -Infinity];
      for (let field = first; field < fields && factor >= least; field++) {
        const own = values[at * lineStep + field * fieldStep];
        if (!(own > greatest)) continue;
        best = field;
        greatest = own;
      }
      if (factor * greatest >= least) found.push({ at, index: best - first, score: factor * greatest, ...boxOf(at) });
    }
    return found;
  }
}
