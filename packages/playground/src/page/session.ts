import { chosenDevice, showDevice } from "../views/device.ts";
import { showModel } from "../views/model.ts";
import { showResult } from "../views/result.ts";
import { expectNewModel, resetSettings } from "../views/settings.ts";
import { clearProblems, showCameraSwitch, showFileName, showProblem } from "../views/status.ts";
import { showTimes } from "../views/times.ts";
import { refresh } from "./answering.ts";
import { startCamera } from "./camera.ts";
import { connect } from "./connection.ts";
import type { Choice, Choices } from "./files.ts";
import { readLabels } from "./labels.ts";
import { decodePhoto } from "./photo.ts";
import { inUse, opening } from "./state.ts";

/** Stands for the visitor's wish for the camera, which may end while the browser is still asking for permission. */
let cameraRequest: symbol | undefined;

async function openModel(choice: Choice): Promise<void> {
  const { name, read, externalData } = choice;
  const [connection, device] = [connect(), chosenDevice()];
  opening.model?.connection.close();
  opening.model = { choice, connection };
  const isLatest = (): boolean => opening.model?.connection === connection;
  try {
    const file = await read();
    const report = await connection.ask((engine) => engine.load({ name, file, externalData, device }));
    if (!isLatest()) return;
    if (choice !== inUse.model?.choice) resetSettings(report);
    inUse.model?.connection.close();
    inUse.model = { choice, connection, report };
    showFileName("model", name);
    showModel(report);
    showDevice(report);
    showResult();
    showTimes();
  } catch (error) {
    connection.close();
    if (!isLatest()) return;
    showProblem(`${name} cannot be loaded`, error);
    if (inUse.model) showDevice({ device: inUse.model.report.device });
  }
  opening.model = undefined;
  refresh();
}

/** Reads a photo or labels, and has `use` take the result unless a later file has been chosen. */
async function openBeside<Content>(
  kind: "photo" | "labels",
  choice: Choice,
  parse: (file: Blob) => Promise<Content>,
  use: (content: Content) => void,
): Promise<void> {
  opening[kind] = choice;
  try {
    const content = await parse(await choice.read());
    if (opening[kind] !== choice) return;
    use(content);
    showFileName(kind, choice.name);
    // The answer on show is not for the file that is now named.
    showResult();
  } catch (error) {
    if (opening[kind] !== choice) return;
    showProblem(`${choice.name} cannot be ${kind === "photo" ? "opened" : "read as labels"}`, error);
  }
  opening[kind] = undefined;
  refresh();
}

function stopCamera(): void {
  cameraRequest = undefined;
  showCameraSwitch(false);
  if (!inUse.camera) return;
  inUse.camera.stop();
  inUse.camera = undefined;
  showFileName("photo", inUse.photo?.name);
  showResult();
}

async function useCamera(): Promise<void> {
  const request = Symbol();
  cameraRequest = request;
  showCameraSwitch(true);
  const fail = (error: unknown): void => {
    if (cameraRequest !== request) return;
    stopCamera();
    showProblem("The camera cannot be used", error);
    refresh();
  };
  try {
    const camera = await startCamera(() => fail("it was disconnected, or its permission was withdrawn"));
    if (cameraRequest !== request) return camera.stop();
    inUse.camera = camera;
    showFileName("photo", "Camera");
    showResult();
    refresh();
  } catch (error) {
    fail(error);
  }
}

/** Shows the result under new settings. */
export function runAgain(): void {
  clearProblems();
  refresh();
}

/** Opens any of a model, a photo and labels, and shows the result. */
export function openFiles({ model, photo, labels }: Choices): void {
  if (model) {
    expectNewModel();
    openModel(model);
  }
  if (photo) {
    openBeside("photo", photo, decodePhoto, (image) => {
      stopCamera();
      inUse.photo?.image.close();
      inUse.photo = { name: photo.name, image };
    });
  }
  if (labels) {
    const parse = (file: Blob): Promise<string[]> => readLabels(labels.name, file);
    openBeside("labels", labels, parse, (lines) => (inUse.labels = lines));
  }
  runAgain();
}

/** Loads the latest model again on the device that is chosen, with the same settings. */
export function changeDevice(): void {
  const latest = opening.model ?? inUse.model;
  if (latest) openModel(latest.choice);
  runAgain();
}

/** Goes back to the model's own labels. */
export function removeLabels(): void {
  inUse.labels = undefined;
  showFileName("labels");
  runAgain();
}

/** Turns the camera on, or releases it and goes back to the photo. */
export function switchCamera(): void {
  if (cameraRequest) stopCamera();
  else useCamera();
  runAgain();
}
