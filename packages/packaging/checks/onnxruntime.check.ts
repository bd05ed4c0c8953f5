// One file runs both groups, since installing ONNX Runtime takes longer than most of their tests.
import { beforeAll, describe, inject } from "vitest";
import { installProjects } from "./onnxruntime/projects.ts";
import { checkRealModels } from "./onnxruntime/real-models.ts";
import { checkRecipes } from "./onnxruntime/recipes.ts";

const projects = { stock: "", swapped: "" };
beforeAll(async () => {
  Object.assign(projects, await installProjects(inject("scratch")));
});

describe("recipes", () => checkRecipes(projects));
describe("real models", () => checkRealModels(projects));
