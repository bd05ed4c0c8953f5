import type { Outputs } from "@kernlet/runtime";
import { byteLength, KernletError, type Tensor } from "@kernlet/tensor-types";
import type { Answer } from "../answers/answer.ts";
import type { AnswerOptions, Note } from "../answers/options.ts";
import { imageOptionsFor, readOutputs } from "../families/read-answer.ts";
import { describePreparation } from "../image/describe.ts";
import { type ImageOptions, type Plan, planImage } from "../image/plan.ts";
import type { Frame, RunnableModel } from "./frame.ts";
import { Spares } from "./spares.ts";

/** The options of `recognize`. What they leave out of the image's preparation is as is usual for the model's family. */
export type RecognizeOptions = Omit<ImageOptions, "input"> & AnswerOptions;

/** A smaller output is not worth writing over. */
const LEAST_REUSED_BYTES = 4096;

/** A model's last large outputs, and the real numbers of any that were not float32. */
interface Room {
  out: Readonly<Record<string, Tensor>>;
  readonly reals: Float32Array[];
}

const rooms = /* @__PURE__ */ new Spares<Room>();

async function runInto(model: RunnableModel, input: unknown, room: Room): Promise<Outputs> {
  const run = model.run.bind(model) as (inputs: unknown[], options?: object) => Promise<Outputs>;
  const results = await run([input], { out: room.out }).catch((error) => {
    // An output may have grown.
    const mayBeShort =
      error instanceof KernletError && error.code === "InvalidShape" && Object.keys(room.out).length > 0;
    if (mayBeShort) return run([input]);
    throw error;
  });
  const isLarge = (tensor: Tensor): boolean => tensor.dtype !== "string" && byteLength(tensor) >= LEAST_REUSED_BYTES;
  room.out = Object.fromEntries(Object.entries(results).filter(([, tensor]) => isLarge(tensor)));
  return results;
}

async function lookOnce(
  model: RunnableModel,
  frame: Frame,
  plan: Plan,
  options: RecognizeOptions,
): Promise<Answer | undefined> {
  const room = rooms.take(model) ?? { out: {}, reals: [] };
  const results = await frame.withInput(plan, (input) => runInto(model, input, room));
  const answer = readOutputs(model, results, { ...options, image: plan }, room.reals);
  rooms.giveBack(model, room);
  return answer;
}

/** Runs one model on a frame and reads its outputs, in the buffers that it used last. */
export async function look(model: RunnableModel, frame: Frame, options: RecognizeOptions): Promise<Answer | undefined> {
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  const planAfter = (earlier?: Answer): Plan => {
    const learnt = earlier?.kind === "image" && earlier.normalization && { assumed: earlier.normalization };
    return planImage(model, frame, { ...imageOptionsFor(model, options), ...learnt, ...given, input: 0 });
  };
  const notes: Note[] = [];
  const noting = { ...options, onNote: (note: Note) => notes.push(note) };
  let plan = planAfter(options.previous);
  let answer = await lookOnce(model, frame, plan, noting);
  // Only its picture shows which range of values an image-to-image model works in.
  const better = answer?.kind === "image" ? planAfter(answer) : plan;
  if (
    better !== plan &&
    JSON.stringify(better.preparation.normalization) !== JSON.stringify(plan.preparation.normalization)
  ) {
    plan = better;
    notes.length = 0;
    answer = await lookOnce(model, frame, plan, { ...noting, previous: answer });
  }
  if (plan.preparation.normalizationFrom === "assumed")
    notes.unshift({ code: "Assumed", message: describePreparation(plan.preparation), option: "normalization" });
  for (const note of notes) options.onNote?.(note);
  return answer;
}
