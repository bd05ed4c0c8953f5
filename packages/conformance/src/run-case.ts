import { KernletError, quote, type Tensor } from "@kernlet/tensor-types";
import type { Case, Named } from "./case.ts";
import { compareMaps, compareNames, compareOutputs, compareTensor } from "./compare.ts";

/** What a case needs of a model or of one of its signatures. */
interface Runnable {
  readonly inputs: readonly { readonly name: string }[];
  readonly outputs: readonly { readonly name: string }[];
  run(inputs: Tensor[] | Record<string, Tensor>): Promise<Readonly<Record<string, Tensor>>>;
}

interface Subject extends Runnable {
  readonly signatures: Readonly<Record<string, Runnable>>;
  readonly metadata?: { readonly outputs: readonly { readonly labels?: readonly string[] }[] };
  dispose(): void;
}

/** Kernlet's `loadModel`, or anything that behaves like it. */
export type Loader = (bytes: Uint8Array) => Promise<Subject>;

/** How a case went. `wrong` is the worse failure: a user would have seen no error. */
export interface Outcome {
  readonly verdict: "passed" | "error" | "wrong";
  /** What went wrong, or the error with which a reject passed. */
  readonly details: readonly string[];
  readonly error?: unknown;
}

function namesOf(ports: readonly { readonly name: string }[]): string[] {
  return ports.map(({ name }) => name);
}

/** A signature is used by name, so its order is free; a model's order is the file's. */
function inOrder<T extends { readonly name: string }>(ports: readonly T[], { signature }: Case): readonly T[] {
  return signature === undefined ? ports : ports.toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

function changedInputs(given: readonly Named[], originals: readonly Named[]): string[] {
  return originals
    .filter((original, index) => compareTensor(given[index].tensor, { ...original, atol: 0, rtol: 0 }))
    .map(({ name }) => `input ${quote(name)} was changed`);
}

async function findProblems(model: Subject, testCase: Case): Promise<string[]> {
  const { signature, runs } = testCase;
  if (testCase.isExotic) return ["it loads, though it takes or gives what no tensor can hold"];
  const runnable = signature === undefined ? model : model.signatures[signature];
  if (!runnable) return [`there is no signature ${quote(String(signature))}`];
  const inputNames = namesOf(inOrder(runnable.inputs, testCase));
  const misnamed = compareNames(inputNames, namesOf(inOrder(runs[0].inputs, testCase)));
  if (misnamed) return [`wrong input names: ${misnamed}`];

  const given = runs.map(({ inputs }) => structuredClone(inputs));
  const results: Readonly<Record<string, Tensor>>[] = [];
  for (const inputs of given) {
    const byName = Object.fromEntries(inputs.map(({ name, tensor }) => [name, tensor]));
    results.push(await runnable.run(signature === undefined ? inputs.map(({ tensor }) => tensor) : byName));
  }
  if (testCase.why !== undefined) return [`no error was raised, though: ${quote(testCase.why)}`];

  // Comparing only now also catches an output that a later run overwrote.
  return runs.flatMap(({ inputs, outputs, maps = [] }, index) => {
    const ports = inOrder(runnable.outputs, testCase).filter(({ name }) => !namesOf(maps).includes(name));
    const got = ports.map(({ name }) => ({ name, tensor: results[index][name] }));
    const problems = [...compareOutputs(got, inOrder(outputs, testCase)), ...changedInputs(given[index], inputs)];
    for (const table of maps) {
      const labels = model.metadata?.outputs[namesOf(model.outputs).indexOf(table.name)]?.labels;
      const problem = compareMaps(results[index][table.name], labels ?? [], table);
      if (problem) problems.push(`output ${quote(table.name)}: ${problem}`);
    }
    return problems.map((problem) => (runs.length > 1 ? `run ${index}: ${problem}` : problem));
  });
}

/** Loads a case's model, executes its runs and judges the results. A reject passes only with a `KernletError`. */
export async function runCase(testCase: Case, load: Loader): Promise<Outcome> {
  let model: Subject | undefined;
  try {
    model = await load(testCase.model);
    const details = await findProblems(model, testCase);
    return { verdict: details.length > 0 ? "wrong" : "passed", details };
  } catch (error) {
    if (!(error instanceof KernletError)) return { verdict: "error", details: [`not a KernletError: ${error}`], error };
    const verdict = testCase.why === undefined ? "error" : "passed";
    return { verdict, details: [`${error.code}: ${error.message}`], error };
  } finally {
    model?.dispose();
  }
}
