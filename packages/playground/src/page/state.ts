import type { ModelReport } from "../engine/reports.ts";
import type { Camera } from "./camera.ts";
import type { Connection } from "./connection.ts";
import type { Choice } from "./files.ts";

/** A model in its worker. */
export interface LoadedModel {
  readonly choice: Choice;
  readonly connection: Connection;
  readonly report: ModelReport;
  /** The size of the input that the times on show are for. */
  timedSize?: string;
}

/** What is in use. A file replaces its part only once it has opened, so a bad one loses nothing. */
export const inUse: {
  model?: LoadedModel;
  photo?: { readonly name: string; readonly image: ImageBitmap };
  labels?: readonly string[];
  /** It takes the photo's place while it is on. */
  camera?: Camera;
} = {};

/** The latest file of each kind, while it opens. Earlier work finds itself replaced here, and shows nothing. */
export const opening: {
  model?: Pick<LoadedModel, "choice" | "connection">;
  photo?: Choice;
  labels?: Choice;
} = {};
