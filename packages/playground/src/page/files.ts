import { byId } from "../views/dom.ts";

/** A file to open. */
export interface Choice {
  readonly name: string;
  read(): Promise<Blob>;
  /** The files that were dropped along with a model, by name. */
  readonly externalData?: Readonly<Record<string, Blob>>;
}

/** A model, a photo or both. */
export type Choices = Partial<Record<"model" | "photo", Choice>>;

const choiceOf = (file?: File, externalData?: Choice["externalData"]): Choice | undefined =>
  file && { name: file.name, read: async () => file, externalData };

/** Reports the files that are picked or dropped. A dropped file is a model unless its type says that it is an image. */
export function onFiles(open: (choices: Choices) => void): void {
  for (const kind of ["model", "photo"]) {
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
    const photo = files.find(({ type }) => type.startsWith("image/"));
    const others = files.filter(({ type }) => !type.startsWith("image/"));
    const model = others.find(({ name }) => /\.(onnx|tflite)$/i.test(name)) ?? others[0];
    const externalData = Object.fromEntries(others.map((file) => [file.name, file]));
    open({ model: choiceOf(model, externalData), photo: choiceOf(photo) });
  });
}
