import { labelsFor } from "../answers/reading.ts";
import { sigmoid } from "../values.ts";
import { bestOf } from "./classes.ts";
import type { Family } from "./family.ts";

/** One probability. With two labels it is that of the second, as Keras has it. */
export const score: Family = {
  name: "score",
  wants: "one number",
  read(reading) {
    const { outputs, preparation, family, note } = reading;
    const [output] = outputs;
    if (outputs.length !== 1 || output.tensor.data.length !== 1 || !(preparation ?? family)) return undefined;
    const [value] = output.values();
    const isProbability = value >= 0 && value <= 1;
    // Any other number could as well be an age or an angle.
    if (!isProbability && !family) return undefined;
    if (!isProbability) note("Assumed", "the score is taken for a logit, and given through a sigmoid");
    const probability = isProbability ? value : sigmoid(value);
    const labels = reading.labels ?? output.about.labels;
    if (labels?.length === 2) return bestOf(reading, output, Float32Array.of(1 - probability, probability), labels);
    labelsFor(reading, 1, labels);
    return bestOf(reading, output, Float32Array.of(probability), labels?.length === 1 ? labels : undefined);
  },
};
