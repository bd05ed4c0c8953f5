import type { Answer, Note } from "kernlet";
import type { Finding, OutputSummary, RunReport } from "../engine/reports.ts";
import { byId, type Child, element, fill, list } from "./dom.ts";
import { figuresOf } from "./figures.ts";
import { bar, counted, formatNumber, formatShare, sentence, tensorRow } from "./parts.ts";

/** How far float arithmetic may carry a probability past 0 or 1. */
const ROUNDING = 1e-5;

const HEADINGS: Record<Exclude<Answer["kind"], "image">, string> = {
  classes: "Top classes",
  detections: "Detections",
  keypoints: "Keypoints",
  segments: "Segments, by area",
};

/** What a visitor can do about a note. */
const REMEDIES: Partial<Record<Note["code"], string>> = {
  Unrecognized: "Without an answer, nothing is drawn. You can choose a family under Settings.",
  LabelsDoNotFit: "A labels file needs one line for each class.",
};

function chart(findings: readonly Finding[]): HTMLElement {
  if (findings.length === 0) return element("p", "Nothing scored above the threshold.");
  // A model may give logits, which are no percentages.
  const areShares = findings.every(({ value }) => value > -ROUNDING && value < 1 + ROUNDING);
  return list("bars", findings, ({ label, value, color }) =>
    areShares
      ? bar(label, formatShare(value), value, color)
      : bar(label, formatNumber(Math.round(1000 * value) / 1000, 6), value / Math.abs(findings[0].value), color),
  );
}

function remark({ code, message }: Note): HTMLElement {
  const remedy = REMEDIES[code];
  return element(remedy ? "p.warning" : "p", sentence(message), remedy && ` ${remedy}`);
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

function details({ answer, outputs }: RunReport): Child[] {
  if (!answer) return [element("h3", "Output values"), list("tensors", outputs, summary)];
  return answer.kind === "image" ? [] : [element("h3", HEADINGS[answer.kind]), chart(answer.findings)];
}

/** Shows a run's pictures and notes, with its answer or its outputs in brief. Without a run, it shows nothing. */
export function showResult(report?: RunReport): void {
  if (!report) return void fill(byId("result"));
  const { illustration, notes, madeUp } = report;
  fill(
    byId("result"),
    illustration ? figuresOf(illustration) : element("p", "No input took a photo, so the model ran on zeros."),
    illustration && madeUp > 0 && element("p", `Zeros went into ${counted(madeUp, "other input")}.`),
    element("div.notes", ...notes.map(remark)),
    ...details(report),
  );
}
