import { transfer } from "comlink";
import type { Settings } from "../engine/reports.ts";
import { showResult } from "../views/result.ts";
import { readSettings, showPreparation } from "../views/settings.ts";
import { showBusy, showLive, showProblem, showReady } from "../views/status.ts";
import { showTimes } from "../views/times.ts";
import { inUse, type LoadedModel, opening } from "./state.ts";

/** Counts the visitor's changes. An answer is shown only if there has been none since it was asked for. */
let changes = 0;
let isAnswering = false;

const isOpening = (): boolean => Object.values(opening).some(Boolean);

/** Times depend on the size of the input, and on no other setting. */
async function timeIfResized(model: LoadedModel, size: string): Promise<void> {
  if (model.timedSize === size) return;
  showBusy("Timing…");
  const times = await model.connection.ask((engine) => engine.measure());
  if (inUse.model !== model) return;
  model.timedSize = size;
  showTimes(times);
}

/** Answers for the photo, or for one frame after another, until something changes. */
async function answer(model: LoadedModel, settings: Settings, isCurrent: () => boolean): Promise<void> {
  const { camera, photo } = inUse;
  for (let frames = 0; isCurrent(); frames++) {
    const image = camera ? await camera.nextFrame() : photo?.image;
    if (camera && !isCurrent()) return image?.close();
    const sent = camera && image ? transfer(image, [image]) : image;
    const report = await model.connection.ask((engine) => engine.run(sent, settings, frames > 0));
    if (!isCurrent()) return;
    showResult(report);
    showPreparation(report.preparation);
    await timeIfResized(model, `${report.preparation?.width} ${report.preparation?.height}`);
    if (!camera || !isCurrent()) return;
    showLive();
  }
}

/**
 * Brings the result up to date after a change. The worker is asked one thing at a time, so neither changes nor frames
 * queue up. While a file is opening nothing runs, and this must be called again once it has opened.
 */
export async function refresh(): Promise<void> {
  changes++;
  showBusy(isOpening() ? "Loading…" : "Running…");
  if (isAnswering) return;
  isAnswering = true;
  let answered: number | undefined;
  while (inUse.model && answered !== changes && !isOpening()) {
    answered = changes;
    const isCurrent = (): boolean => answered === changes;
    try {
      await answer(inUse.model, { ...readSettings(inUse.model.report), labels: inUse.labels }, isCurrent);
    } catch (error) {
      if (!isCurrent()) continue;
      showResult();
      showProblem("The model cannot run", error);
    }
  }
  isAnswering = false;
  if (!isOpening()) showReady();
}
