import { showModel } from "../views/model.ts";
import { readSettings, resetSettings, showPreparation } from "../views/preprocessing.ts";
import { showResult } from "../views/result.ts";
import { clearProblems, showBusy, showFileName, showProblem, showReady } from "../views/status.ts";
import { showTimes } from "../views/times.ts";
import { type Connection, connect } from "./connection.ts";
import type { Choice, Choices } from "./files.ts";
import { decodePhoto } from "./photo.ts";

/** What is on show. A file replaces its part only once it has opened, so a bad one loses nothing. */
let model: Connection | undefined;
let photo: ImageBitmap | undefined;

/** The latest work of each kind. Earlier work finds itself replaced here, and shows nothing. */
let loading: Connection | undefined;
let decoding: Choice | undefined;
let running: symbol | undefined;

async function openModel({ name, read, externalData }: Choice): Promise<void> {
  loading?.close();
  const connection = connect();
  loading = connection;
  try {
    const file = await read();
    const report = await connection.ask((engine) => engine.load(file, externalData));
    model?.close();
    model = connection;
    running = undefined;
    showFileName("model", name);
    showModel(report);
    showResult();
    showTimes();
    resetSettings();
  } catch (error) {
    connection.close();
    if (loading === connection) showProblem(`${name} cannot be loaded`, error);
  }
  if (loading === connection) loading = undefined;
}

async function openPhoto(choice: Choice): Promise<void> {
  decoding = choice;
  try {
    const decoded = await decodePhoto(await choice.read());
    if (decoding !== choice) return;
    photo = decoded;
    showFileName("photo", choice.name);
  } catch (error) {
    if (decoding === choice) showProblem(`${choice.name} cannot be opened`, error);
  }
  if (decoding === choice) decoding = undefined;
}

async function run(): Promise<void> {
  // A file that is still opening will start a run of its own.
  if (loading || decoding) return;
  const [connection, turn] = [model, Symbol()];
  if (!connection) return showReady();
  running = turn;
  try {
    showBusy("Running…");
    const report = await connection.ask((engine) => engine.run(photo, readSettings()));
    if (running !== turn) return;
    showResult(report);
    showPreparation(report.preparation);
    showBusy("Timing…");
    const times = await connection.ask((engine) => engine.measure());
    if (running !== turn) return;
    showTimes(times);
  } catch (error) {
    if (running !== turn) return;
    showResult();
    showProblem("The model cannot run", error);
  }
  showReady();
}

/** Opens a model, a photo or both, and shows the result. */
export async function openFiles(choices: Choices): Promise<void> {
  running = undefined;
  clearProblems();
  showBusy("Loading…");
  await Promise.all([choices.model && openModel(choices.model), choices.photo && openPhoto(choices.photo)]);
  await run();
}

/** Shows the result under new settings. */
export function runAgain(): Promise<void> {
  clearProblems();
  return run();
}
