import { bytesOf, packStrings, type Tensor, zeros } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";
import { fingerprint } from "./fingerprint.ts";

/** For each seed, finds the sign of the weighted sum of its fingerprints with each row of the input. */
export const projectByHash: HostFunction<{ readonly sparse: boolean }> = {
  name: "projectByHash",
  run([seeds, input, weights], { sparse }) {
    const [functions, bits] = seeds.shape;
    const [rows] = input.shape;
    const [seedBytes, bytes] = [bytesOf(seeds), input.dtype === "string" ? packStrings(input.data) : bytesOf(input)];
    const width = Math.floor(bytes.length / rows);
    const key = new Uint8Array(4 + width);
    const view = new DataView(key.buffer);
    const output = zeros("int32", [sparse ? functions : functions * bits]);
    // Each function's signature starts from its own number, which keeps the functions' ranges apart.
    if (sparse) output.data.set(output.data.map((_, at) => at));
    for (let seed = 0; seed < functions * bits; seed++) {
      key.set(seedBytes.subarray(4 * seed, 4 * seed + 4));
      let score = 0;
      for (let row = 0; row < rows; row++) {
        key.set(bytes.subarray(row * width, (row + 1) * width), 4);
        score += Number(BigInt.asIntN(64, fingerprint(view))) * ((weights as Tensor<"float32">)?.data[row] ?? 1);
      }
      const at = sparse ? Math.floor(seed / bits) : seed;
      output.data[at] = 2 * output.data[at] + Number(score > 0);
    }
    return [output];
  },
};
