import type { TensorInfo, TensorMetadata } from "kernlet";
import type { ModelReport, PartReport } from "../engine/reports.ts";
import { byId, type Child, element, fill, list, terms } from "./dom.ts";
import { counted, formatNumber, tensorRow } from "./parts.ts";

function port(info: TensorInfo, about: TensorMetadata = {}): HTMLElement {
  const { quantization: steps } = info;
  const facts = [
    steps &&
      (steps.axis === undefined
        ? `scale ${formatNumber(steps.scale)}, zero point ${steps.zeroPoint}`
        : `quantized along axis ${steps.axis}`),
    about.labels && counted(about.labels.length, "label"),
    about.vocabulary && counted(about.vocabulary.length, "token"),
    about.sampleRate && `${about.sampleRate} Hz`,
  ];
  return tensorRow(info, about.description, facts.filter(Boolean).join(" · "));
}

function part({ name, inputs, outputs, metadata }: PartReport): Child[] {
  return [
    name && element("p.part", name),
    terms("facts", {
      Name: metadata?.name,
      Description: metadata?.description,
      Version: metadata?.version,
      Author: metadata?.author,
      Licence: metadata?.license,
      Metadata: metadata ? undefined : "None",
    }),
    ...(metadata?.problems ?? []).map((problem) => element("p.warning", `Left out of the metadata: ${problem}`)),
    element("h3", "Inputs"),
    list("tensors", inputs, (input, i) => port(input, metadata?.inputs[i])),
    element("h3", "Outputs"),
    list("tensors", outputs, (output, i) => port(output, metadata?.outputs[i])),
  ];
}

/** Shows the metadata, inputs and outputs of a file's models. */
export function showModel({ parts, unused, fileBytes, device }: ModelReport): void {
  fill(
    byId("model"),
    terms("facts", {
      File: `${formatNumber(fileBytes / 1e6, 3)} MB`,
      "Runs on": device === "webgpu" ? "WebGPU" : "WebAssembly, on one thread",
      "Not run": unused.join(", "),
    }),
    ...parts.flatMap(part),
  );
}
