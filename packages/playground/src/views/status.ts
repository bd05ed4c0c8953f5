import { byId, element, fill } from "./dom.ts";

function showStatus(text: string, busy: boolean): void {
  fill(byId("status"), text);
  document.querySelector("main")?.setAttribute("aria-busy", String(busy));
}

/** Says what the page is waiting for. */
export const showBusy = (text: string): void => showStatus(text, true);

/** Says that the page waits for nothing. */
export const showReady = (): void => showStatus("Ready.", false);

/** Names the file in use. */
export function showFileName(kind: "model" | "photo", name: string): void {
  fill(byId(`${kind}-name`), name);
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
