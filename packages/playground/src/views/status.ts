import type { Kind } from "../page/files.ts";
import { byId, element, fill } from "./dom.ts";

function showStatus(text: string, busy: boolean): void {
  // A screen reader would repeat the same words for each frame.
  if (byId("status").textContent !== text) fill(byId("status"), text);
  document.querySelector("main")?.setAttribute("aria-busy", String(busy));
}

/** Says what the page is waiting for. */
export const showBusy = (text: string): void => showStatus(text, true);

/** Says that the page waits for nothing. */
export const showReady = (): void => showStatus("Ready.", false);

/** Says that answers are coming from the camera. */
export const showLive = (): void => showStatus("The camera is on.", false);

/** Names the file in use, if there is one. */
export function showFileName(kind: Kind, name?: string): void {
  fill(byId(`${kind}-name`), name ?? "None");
  if (kind === "labels") byId("remove-labels").hidden = name === undefined;
}

/** Has the camera's button offer the opposite. */
export function showCameraSwitch(isOn: boolean): void {
  fill(byId("camera"), isOn ? "Stop the camera" : "Use the camera");
}

/** Adds a message, and brings it into view. */
export function showProblem(what: string, error: unknown): void {
  const message = element("p", element("b", `${what}: `), error instanceof Error ? error.message : String(error));
  byId("problems").append(message);
  message.scrollIntoView({ block: "nearest" });
}

/** Removes the messages. */
export function clearProblems(): void {
  fill(byId("problems"));
}
