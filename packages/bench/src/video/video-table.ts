import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { BenchBrowser } from "../hosts/browser.ts";
import { measureEach, type Table } from "../report.ts";
import type * as Page from "../video-page.ts";
import { withNormalization } from "./with-normalization.ts";

/** The files lie under the folder of all corpora. Answers that differ by more than `most` fail the row. */
const JOBS = [
  {
    name: "background segmentation",
    job: "segmentation",
    file: "models/selfie-segmentation/model.tflite",
    most: 2,
    unit: "% of the pixels",
  },
  {
    name: "face landmarks",
    job: "faceLandmarks",
    file: "vision/face-landmarker.task",
    most: 1.5,
    unit: " pixels on average",
  },
] as const;

const PHOTO = "../samples/astronaut.png";

/** From a video's frame to an answer, beside MediaPipe's tasks on the CPU. */
export function videoTable(corpora: string, browser: BenchBrowser): Table<"kernletMs" | "peerMs" | "ratio"> {
  const read = (file: string): Uint8Array<ArrayBuffer> => new Uint8Array(readFileSync(join(corpora, file)));
  const rows = measureEach(JOBS, async ({ job, file, most, unit }) => {
    const model = job === "segmentation" ? withNormalization(read(file)) : read(file);
    const page = await browser.newPage();
    const { subjectMs, otherMs, ratio, difference } = await page
      .evaluate(async ({ script, ...own }) => ((await import(script)) as typeof Page).race(own as Page.VideoJob), {
        script: "/video-page.js",
        job,
        model,
        photo: read(PHOTO),
      })
      .finally(() => page.close());
    const note = `the answers differ by ${difference.toFixed(2)}${unit}`;
    if (!(difference <= most)) throw new Error(note);
    return {
      figures: { kernletMs: subjectMs, peerMs: otherMs, ratio },
      peer: "@mediapipe/tasks-vision",
      notes: [note],
    };
  });
  const columns = [
    { figure: "kernletMs", title: "Kernlet ms" },
    { figure: "peerMs", title: "MediaPipe ms" },
    { figure: "ratio", title: "speed-up", isRatio: true },
  ] as const;
  return { host: browser.name, threads: 1, columns, rows };
}
