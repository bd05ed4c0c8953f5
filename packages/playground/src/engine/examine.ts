import {
  type Answer,
  imageInput,
  type Note,
  type Preparation,
  readAnswer,
  recognize,
  type Tensor,
} from "kernlet/static";
import { imageOptionsOf, madeUpInputs, type PhotoInput } from "./inputs.ts";
import type { Opened } from "./open.ts";
import type { OutputSummary, Settings } from "./reports.ts";
import { summarize } from "./summarize.ts";

/** What came of one image. */
export interface Examination {
  /** The first model's inputs. In a video they may be those of an earlier frame. */
  readonly inputs: readonly Tensor[];
  readonly preparation?: Preparation;
  readonly answer?: Answer;
  readonly notes: readonly Note[];
  /** Given only where there is no answer. */
  readonly outputs: readonly OutputSummary[];
}

/** An image, and the input that takes it. */
export interface Sight extends PhotoInput {
  readonly image: ImageBitmap;
}

/**
 * Runs a file's models on an image, or on zeros.
 * @param earlier What came of the frame before, under the same settings.
 */
export async function examine(
  { parts: [{ model }], landmarker }: Opened,
  sight: Sight | undefined,
  settings: Settings,
  earlier?: Examination,
): Promise<Examination> {
  const summaries = (results: Readonly<Record<string, Tensor>>): OutputSummary[] =>
    model.outputs.map(({ name }) => summarize(name, results[name]));
  if (!sight) {
    const inputs = madeUpInputs(model);
    return { inputs, notes: [], outputs: summaries(await model.run(inputs)) };
  }

  const { image, position } = sight;
  const notes: Note[] = [];
  const onNote = (note: Note): void => void notes.push(note);
  const options = { ...settings, ...imageOptionsOf(model, image, settings), previous: earlier?.answer, onNote };
  const prepare = (): Required<Pick<Examination, "inputs" | "preparation">> => {
    const input = imageInput(model, image, { ...options, input: position });
    return { inputs: madeUpInputs(model).with(position, input), preparation: input.preparation };
  };

  // `recognize` fills one input only, and gives no raw outputs for a frame like one that had no answer.
  if (model.inputs.length === 1 && (!earlier || earlier.answer)) {
    const answer = await recognize(landmarker ?? model, image, options);
    if (answer) return { ...(earlier ?? prepare()), answer, notes, outputs: [] };
    notes.length = 0;
  }
  const prepared = prepare();
  const results = await model.run(prepared.inputs);
  const answer = readAnswer(model, results, { ...options, image: prepared });
  return { ...prepared, answer, notes, outputs: answer ? [] : summaries(results) };
}
