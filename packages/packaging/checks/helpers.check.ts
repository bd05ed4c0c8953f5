import { beforeAll, expect, inject, test } from "vitest";
import { bundle, gzippedKilobytes } from "../src/bundle.ts";
import { projectWith } from "../src/project.ts";

let project = "";
beforeAll(async () => {
  project = await projectWith(inject("scratch"), "kernlet");
});

/** A string from each helper, which minifying leaves alone. */
const marks = {
  imageInput: "image_input",
  topK: "count must be 0 or more",
  readAnswer: "the results lack the output",
  rateProfile: "ofCeiling",
};

test.each([
  ["loadModel", []],
  ["loadModel, topK", ["topK"]],
  ["loadModel, rateProfile", ["rateProfile"]],
  ["loadModel, imageInput", ["imageInput"]],
  ["loadModel, recognize", ["imageInput", "topK", "readAnswer"]],
])("a bundle of %s has the helpers %j, and no others", async (names, helpers) => {
  const code = await bundle(project, `export { ${names} } from "kernlet";`);
  process.stdout.write(`${names.padEnd(24)}${gzippedKilobytes(code).toFixed(1).padStart(6)} kB\n`);
  expect(Object.keys(marks).filter((name) => code.includes(marks[name]))).toEqual(helpers);
});
