import { readClassifier, readPlainClasses } from "./classes.ts";
import { type Family, MINUS_ONE_TO_ONE } from "./family.ts";

/** Its exports have no metadata. They are Keras models that begin with another such, at one of two sizes. */
export const teachableMachine: Family = {
  name: "teachable-machine",
  wants: "a list of scores",
  includes: ({ input: { name, width, height, channels }, shapes }) =>
    /sequential(_\d+)?_input/.test(name) &&
    ["224,224,3", "96,96,1"].includes(`${width},${height},${channels}`) &&
    shapes.length === 1 &&
    shapes[0].length === 2 &&
    shapes[0][1] > 1,
  usual: () => ({ fit: "crop", assumed: MINUS_ONE_TO_ONE }),
  read: (reading) => readPlainClasses(reading) ?? readClassifier(reading),
};
