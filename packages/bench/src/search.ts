import { matmul, prepareTensor } from "@kernlet/tensor-ops";
import { tensor } from "@kernlet/tensor-types";
import { cpuName, NODE } from "./machine.ts";
import { fastestTimes } from "./speed/fastest-times.ts";

const [COUNT, DEPTH] = [50_000, 384];
const DURATION_MS = 2000;

function searchByLoop(embeddings: Float32Array, query: Float32Array): Float32Array {
  const scores = new Float32Array(COUNT);
  for (let row = 0; row < COUNT; row++) {
    let sum = 0;
    for (let i = 0; i < DEPTH; i++) sum += embeddings[row * DEPTH + i] * query[i];
    scores[row] = sum;
  }
  return scores;
}

/** Times one query against many embeddings beside a plain loop, and returns whether all gave the same scores. */
export function benchSearch(asJson: boolean): boolean {
  const random = (length: number): Float32Array => Float32Array.from({ length }, () => Math.random() - 0.5);
  const embeddings = tensor("float32", [COUNT, DEPTH], random(COUNT * DEPTH));
  const [row, prepared] = [tensor("float32", [1, DEPTH], random(DEPTH)), prepareTensor(embeddings)];
  const column = { ...row, shape: [DEPTH, 1] };
  const calls = {
    "plain loop": () => searchByLoop(embeddings.data, row.data),
    "prepared, on the right": () => matmul(row, prepared, { transposeB: true }).data,
    "prepared, on the left": () => matmul(prepared, column).data,
    "one-off, on the right": () => matmul(row, embeddings, { transposeB: true }).data,
    "one-off, on the left": () => matmul(embeddings, column).data,
  };
  const expected = calls["plain loop"]();
  const times = fastestTimes(Object.values(calls), DURATION_MS);
  const rows = Object.entries(calls).map(([call, run], i) => {
    const agrees = (run() as Float32Array).every((score, at) => Math.abs(score - expected[at]) < 1e-4);
    return { call, milliseconds: times[i], ratio: times[0] / times[i], agrees };
  });
  const [host, cpu] = [NODE, cpuName()];
  const lines = rows.map(({ call, milliseconds, ratio, agrees }) => {
    const figures = agrees ? `${milliseconds.toFixed(2).padStart(8)} ms  ${ratio.toFixed(2)}x` : "FAILED: differs";
    return `${call.padEnd(24)}${figures}`;
  });
  const heading = `${host}, one query against ${COUNT} embeddings of ${DEPTH}, ${cpu}\n`;
  console.log(asJson ? JSON.stringify({ host, cpu, rows }, undefined, 2) : [heading, ...lines].join("\n"));
  return rows.every(({ agrees }) => agrees);
}
