// Runs in the page of `--video`.
import { type PairTiming, slicerOf, timePair } from "./speed/timing.ts";
import { videoOf } from "./video/camera.ts";
import { JOBS } from "./video/jobs.ts";

/** What crosses into the page. */
export interface VideoJob {
  readonly job: keyof typeof JOBS;
  readonly model: Uint8Array;
  readonly photo: Uint8Array<ArrayBuffer>;
}

/** Times one job in both runtimes, in turns. */
export async function race({ job, model, photo }: VideoJob): Promise<PairTiming & { readonly difference: number }> {
  const { ours, theirs, difference } = await JOBS[job](model, await videoOf(photo));
  return { ...(await timePair(slicerOf(ours), slicerOf(theirs))), difference: difference() };
}
