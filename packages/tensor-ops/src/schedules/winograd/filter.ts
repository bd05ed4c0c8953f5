import { portableWasmTarget, type Value } from "@kernlet/kerngen";
import { elementCount, type Tensor } from "@kernlet/tensor-types";
import { Executable } from "../../trace/execute.ts";
import { deriveConstant, type FixedOperand, newOperand } from "../../trace/operand.ts";
import { Trace } from "../../trace/trace.ts";
import type { Scheme } from "./schemes.ts";
import { inBothAxes, pointsOf } from "./transforms.ts";

const TAPS = 9;
/** How many weights of each tap are transformed at a time, so that one kernel serves every filter. */
const RUN = 1024;

const transformers = new Map<Scheme, Executable>();

/** Takes `[taps, RUN]` to `[points, RUN]`, by portable code, which gives the same constants on every machine. */
function transformerFor(scheme: Scheme): Executable {
  const trace = new Trace(portableWasmTarget);
  const { lanes } = trace.target;
  const [taps, points] = [TAPS, pointsOf(scheme)].map((count) => newOperand({ dtype: "float32", shape: [count, RUN] }));
  const unit = scheme.filter[scheme.filter.length - 1][2];
  const transform = (line: readonly Value[]): Value[] =>
    scheme.filter.map((row) =>
      row.flatMap((factor, i) => (factor ? line[i].mul(factor / unit) : [])).reduce((a, b) => a.add(b)),
    );
  trace.kernel({
    name: "winogradFilter",
    inputs: [taps],
    outputs: [points],
    build: (k, [from, to]) =>
      k.loop({ to: RUN, step: lanes }, (at) => {
        const square = [0, 1, 2].map((y) => [0, 1, 2].map((x) => from.load(at.add((3 * y + x) * RUN), lanes)));
        for (const [point, value] of inBothAxes(square, transform).entries()) to.store(at.add(point * RUN), value);
      }),
  });
  return new Executable(trace, [taps], [points]);
}

/** Turns a packed matrix for each tap into one for each point. Any packing will do, as it works weight by weight. */
export function transformFilter(scheme: Scheme, packed: FixedOperand): FixedOperand {
  const [points, length] = [pointsOf(scheme), elementCount(packed.shape) / TAPS];
  const type = { dtype: "float32", shape: packed.shape.with(0, points) } as const;
  return deriveConstant([packed], "winograd", type, (result, taps) => {
    const transformer = transformers.get(scheme) ?? transformerFor(scheme);
    transformers.set(scheme, transformer);
    const runs = new Float32Array(TAPS * RUN);
    for (let start = 0; start < length; start += RUN) {
      const count = Math.min(RUN, length - start);
      for (let tap = 0; tap < TAPS; tap++)
        runs.set((taps.data as Float32Array).subarray(tap * length + start, tap * length + start + count), tap * RUN);
      const [{ data }] = transformer.run([{ dtype: "float32", shape: [TAPS, RUN], data: runs }]) as Tensor<"float32">[];
      for (let point = 0; point < points; point++)
        (result as Float32Array).set(data.subarray(point * RUN, point * RUN + count), point * length + start);
    }
  });
}
