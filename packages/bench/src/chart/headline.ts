import { drawChart } from "./bars.ts";

/** Each bar's label, a heading of its table, and the column in that table's last row. */
const BARS = [
  ["WebAssembly, ONNX: onnxruntime-web", "onnxruntime-web ms, Node 20", "Node 20"],
  ["WebAssembly, .tflite: LiteRT.js", "LiteRT.js ms, Node 24", "Node 20"],
  ["Native code, ONNX: onnxruntime-node", "`--suite onnx`", "One thread"],
  ["Native code, .tflite: Google's LiteRT wheel", "LiteRT ms", "One thread"],
];

/** The README's chart, from the text of the page with all the figures. */
export function headlineChart(page: string): string {
  const cellsOf = (line: string): string[] => line.split("|").map((cell) => cell.trim());
  const tables = page.split("\n\n").map((block) => block.split("\n").map(cellsOf));
  const bars = BARS.map(([label, heading, column]) => {
    const table = tables.find(([head]) => head.includes(heading));
    const ratio = Number(table?.at(-1)?.[table[0].indexOf(column)]?.replace(/[*x]/g, ""));
    if (!ratio) throw new Error(`there is no table with "${heading}" and a mean under "${column}"`);
    return { label, ratio };
  });
  return drawChart(
    "Kernlet's speed as a multiple of each peer's",
    "Geometric means over 22 ONNX and 15 .tflite models, on one thread in Node 20",
    "The peer",
    bars,
  );
}
