import { byId } from "../views/dom.ts";

/** A file to open. */
export interface Choice {
  readonly name: string;
  read(): Promise<Blob>;
  /** The files that were dropped along with a model, by name. */
  readonly externalData?: Readonly<Record<string, Blob>>;
}

const KINDS = ["model", "photo", "labels"] as const;
export type Kind = (typeof KINDS)[number];

/** At most one file of each kind. */
export type Choices = Partial<Record<Kind, Choice>>;

const MODEL_NAME = /\.(onnx|tflite|task)$/i;
/** Lists in other formats are among these, so that their message is about labels. */
const LABELS_NAME = /\.(txt|names|labels|csv|json|ya?ml|rtf)$/i;

const choiceOf = (file?: File, externalData?: Choice["externalData"]): Choice | undefined =>
  file && { name: file.name, read: async () => file, externalData };

/** A file that is neither an image nor labels is a model, or a model's external data. */
function sortDropped(files: readonly File[]): Choices {
  const isPhoto = ({ type }: File): boolean => type.startsWith("image/");
  const isLabels = ({ name }: File): boolean => LABELS_NAME.test(name);
  const others = files.filter((file) => !isPhoto(file) && !isLabels(file));
  const model = others.find(({ name }) => MODEL_NAME.test(name)) ?? others[0];
  // A folder may also hold a configuration, so plain text comes first.
  const labels = files.find(({ name }) => /\.txt$/i.test(name)) ?? files.find(isLabels);
  return {
    model: choiceOf(model, Object.fromEntries(files.map((file) => [file.name, file]))),
    photo: choiceOf(files.find(isPhoto)),
    labels: choiceOf(labels),
  };
}

/** Reports the files that are picked or dropped. */
export function onFiles(open: (choices: Choices) => void): void {
  for (const kind of KINDS) {
    const picker = byId<HTMLInputElement>(`${kind}-file`);
    picker.addEventListener("change", () => {
      if (picker.files?.length) open({ [kind]: choiceOf(picker.files[0]) });
      // So that the same file can be picked again.
      picker.value = "";
    });
  }

  const { classList } = document.body;
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    classList.add("dragging");
  });
  addEventListener("dragleave", () => classList.remove("dragging"));
  addEventListener("drop", (event) => {
    classList.remove("dragging");
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length === 0) return;
    event.preventDefault();
    open(sortDropped(files));
  });
}
