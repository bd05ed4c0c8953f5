import type { Answer, Detection, ScoredClass } from "kernlet";
import type { OutputSummary, RunReport } from "../engine/reports.ts";
import { byId, type Child, element, fill, list, MOST_ITEMS, styled } from "./dom.ts";
import { bar, counted, formatNumber, formatShare, tensorRow } from "./parts.ts";

/** How far float arithmetic may carry a probability past 0 or 1. */
const ROUNDING = 1e-5;

const nameOf = ({ label, index }: Omit<ScoredClass, "score">): string => label || `class ${index}`;

function outline(detection: Detection, { width, height }: ImageData): HTMLElement {
  const { box, color } = detection;
  return styled(element("div.box", element("span", nameOf(detection))), {
    left: formatShare(box.x / width),
    top: formatShare(box.y / height),
    width: formatShare(box.width / width),
    height: formatShare(box.height / height),
    "--color": color,
  });
}

function draw(picture: ImageData, answer?: Answer): HTMLElement {
  const { width, height } = picture;
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d")?.putImageData(picture, 0, 0);
  // The surest is drawn last, on top.
  const boxes = answer?.kind === "detections" ? answer.detections.slice(0, MOST_ITEMS).reverse() : [];
  const frame = element("div.picture", canvas, ...boxes.map((box) => outline(box, picture)));
  frame.role = "img";
  frame.ariaLabel = answer && answer.kind !== "classes" ? `The photo, with its ${answer.kind} marked` : "The photo";
  return styled(frame, { "--aspect": String(width / height) });
}

function scores(found: readonly (ScoredClass & { color?: string })[]): HTMLElement {
  if (found.length === 0) return element("p", "Nothing scored above the threshold.");
  // A model may give logits, which are no percentages.
  const areShares = found.every(({ score }) => score > -ROUNDING && score < 1 + ROUNDING);
  return list("bars", found, (item) =>
    areShares
      ? bar(nameOf(item), formatShare(item.score), item.score, item.color)
      : bar(
          nameOf(item),
          formatNumber(Math.round(1000 * item.score) / 1000, 6),
          item.score / Math.abs(found[0].score),
          item.color,
        ),
  );
}

function explain(answer: Answer): Child[] {
  switch (answer.kind) {
    case "classes":
      return [element("h3", "Top classes"), scores(answer.classes)];
    case "detections":
      return [element("h3", "Detections"), scores(answer.detections)];
    case "segments":
      return [
        element("h3", "Segments, by area"),
        list("bars", answer.segments, (item) =>
          bar(nameOf(item), formatShare(item.share), item.share, item.color ?? "var(--muted)"),
        ),
      ];
  }
}

function summary(output: OutputSummary): HTMLElement {
  const { first, count, range } = output;
  const values = first.map((value) => (typeof value === "string" ? JSON.stringify(value) : formatNumber(value)));
  return tensorRow(
    output,
    range && `from ${formatNumber(range.least)} to ${formatNumber(range.greatest)}, mean ${formatNumber(range.mean)}`,
    [...values, ...(count > first.length ? ["…"] : [])].join(", "),
  );
}

/** Shows a run's picture with its answer or its outputs in brief, or nothing. */
export function showResult(report?: RunReport): void {
  if (!report) return void fill(byId("result"));
  const { picture, answer, outputs, madeUp } = report;
  fill(
    byId("result"),
    picture && draw(picture, answer),
    !picture && element("p", "No input took a photo, so the model ran on zeros."),
    picture && madeUp > 0 && element("p", `Zeros went into ${counted(madeUp, "other input")}.`),
    ...(answer ? explain(answer) : [element("h3", "Output values"), list("tensors", outputs, summary)]),
  );
}
