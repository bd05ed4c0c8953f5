import type { Tensor } from "@kernlet/tensor-types";
import { type PairTiming, type Slicer, slicerOf, timePair } from "../speed/timing.ts";
import { distanceOf, MOST_DISTANCE } from "./distance.ts";
import { ENCODED, hasCaches, type Ports, PROMPT, type Reader, type Reading } from "./engines.ts";

/** Kernlet's times beside the peer's. Only a decoder has those of a token. */
export type ComparedFigure = "prompt" | "peerPrompt" | "promptRatio" | "token" | "peerToken" | "tokenRatio" | "error";

/** The tokens that a model reads at first. */
export function promptLength(ports: Ports): number {
  return hasCaches(ports) ? PROMPT : ENCODED;
}

/** Times the reading of `count` tokens. */
export function promptIn(read: Reader, count: number): Slicer {
  return slicerOf(async () => (await read(count)).dispose());
}

/** Times the reading of one more token. */
export function tokenAfter(past: Reading): Slicer {
  return slicerOf(async () => (await past.next(1)).dispose());
}

function errorOf(got: Tensor, want: Tensor): number {
  const error = distanceOf(got, want);
  if (!(error <= MOST_DISTANCE))
    throw new Error(`Kernlet is wrong: its result is ${error} of its length from the peer's`);
  return error;
}

/** Times a prompt and a token in Kernlet and its peer, and throws if their results differ. The error is in ppm. */
export async function compareReaders(
  read: Reader,
  readInPeer: Reader,
  ports: Ports,
  time: (subject: Slicer, other: Slicer) => Promise<PairTiming> = timePair,
): Promise<Partial<Record<ComparedFigure, number>>> {
  const count = promptLength(ports);
  const [own, theirs] = [await read(count), await readInPeer(count)];
  const promptError = errorOf(own.result, theirs.result);
  const prompt = await time(promptIn(read, count), promptIn(readInPeer, count));
  const figures = { prompt: prompt.subjectMs, peerPrompt: prompt.otherMs, promptRatio: prompt.ratio };
  if (!hasCaches(ports)) return { ...figures, error: 1e6 * promptError };
  // A first token has its code made, which must not use up the warm-up.
  (await own.next(1)).dispose();
  const token = await time(tokenAfter(own), tokenAfter(theirs));
  const error = 1e6 * Math.max(promptError, errorOf((await own.next(1)).result, (await theirs.next(1)).result));
  return { ...figures, token: token.subjectMs, peerToken: token.otherMs, tokenRatio: token.ratio, error };
}
