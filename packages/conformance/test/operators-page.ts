import { existsSync, readFileSync } from "node:fs";
import { needsValue, operatorRegistry } from "@kernlet/tensor-ops/authoring";
import * as onnxFamilies from "../../onnx/src/operators/index.ts";
import { builtinNames } from "../../tflite/src/operators/builtin-names.ts";
import { families } from "../../tflite/src/operators/index.ts";

/** Codes of the schema that stand for no computation. */
const MARKERS = ["CUSTOM", "DELEGATE", "PLACEHOLDER_FOR_GREATER_OP_CODES"];

const conformance = new URL("../", import.meta.url);
const registry = operatorRegistry();
const rows = new Map(families.flatMap(Object.entries));

function table(header, lines) {
  return [header, header.map(() => "---"), ...lines].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function testedTypes(label) {
  const file = new URL(`cases/${label}.jsonl`, conformance);
  if (!existsSync(file)) return "No recorded case";
  const lines = readFileSync(file, "utf8").trim().split("\n");
  const kinds = new Set(lines.map((line) => JSON.parse(line).kind));
  return [...kinds].sort(new Intl.Collator("en", { numeric: true }).compare).join(", ");
}

function describeInput(name) {
  const plain = name.replace(/:\w+|\|number/, "");
  return needsValue(name) ? `**${plain}**` : plain;
}

function describeRow(key, { operator, preferred }) {
  const label = key.replace("custom:", "");
  if (typeof operator === "function") throw new Error(`the page cannot tell which operators ${label} becomes`);
  const inputs = operator && registry.has(operator) && registry.get(operator).inputs;
  const other = preferred ? `, or \`${preferred.operator}\` where that will do` : "";
  const becomes = inputs ? `\`${operator}\`${other}` : `*${operator ?? "declaration"}*`;
  const name = label === key ? label : `${label} (custom)`;
  return [name, becomes, inputs ? inputs.map(describeInput).join(", ") : "As in the file", testedTypes(label)];
}

function lacking() {
  const names = builtinNames.filter((name) => !rows.has(name) && !MARKERS.includes(name)).sort();
  const stableHlo = names.filter((name) => name.startsWith("STABLEHLO_"));
  return [
    `- ${names.filter((name) => !stableHlo.includes(name)).join(", ")}`,
    `- With the prefix STABLEHLO_: ${stableHlo.map((name) => name.replace("STABLEHLO_", "")).join(", ")}`,
  ].join("\n");
}

export const onnxOperators = Object.values(onnxFamilies).flatMap(Object.keys).sort();

function onnxLists() {
  return ["", "ai.onnx.ml", "com.microsoft"]
    .map((domain) => {
      const own = onnxOperators.filter((name) => name.split(".").slice(0, -1).join(".") === domain);
      return `- **${domain || "ai.onnx"}:** ${own.map((name) => name.split(".").pop()).join(", ")}`;
    })
    .join("\n");
}

/** The text of docs/operators.md: operators-page.md, filled in from the readers' rows, the registry and the cases. */
export function operatorsPage() {
  const keys = [...rows.keys()].sort();
  const customCount = keys.filter((key) => key.startsWith("custom:")).length;
  const knownFailures = JSON.parse(readFileSync(new URL("known-failures.json", conformance), "utf8"));
  const parts = {
    builtinCount: keys.length - customCount,
    customCount,
    table: table(
      ["TensorFlow Lite", "Becomes", "Inputs", "Tested types"],
      keys.map((key) => describeRow(key, rows.get(key))),
    ),
    lacking: lacking(),
    onnxCount: onnxOperators.length,
    onnxLists: onnxLists(),
    onnxFailures: Object.values(JSON.parse(readFileSync(new URL("known-onnx-failures.json", conformance), "utf8")))
      .map((reason) => `- ${reason}.`)
      .join("\n"),
    differences: table(["Case", "Why"], Object.entries(knownFailures)),
  };
  const template = readFileSync(new URL("operators-page.md", import.meta.url), "utf8");
  return template.replace(/{{(\w+)}}/g, (_, name) => parts[name]);
}
