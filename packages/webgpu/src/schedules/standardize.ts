import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { workgroups } from "@kernlet/kerngen/gpu";
import { launched, planned, standardizerOf } from "@kernlet/tensor-ops/scheduling";
import { countOf, type Formula, type Operand, pin, type Sink, type Size, type Trace } from "@kernlet/tensor-ops/steps";
import { type Capabilities, GROUP_SIZE } from "../capabilities.ts";
import { acrossGroup } from "./across.ts";
import { produceOnGpu } from "./traits.ts";
import { lanesFitting, listOf } from "./vectors.ts";

/** A shorter row is left to one thread. */
const LEAST_SHARED_ROW = 32;

interface Plan {
  readonly rows: Size;
  readonly length: number;
  readonly epsilon: number;
  readonly centres: boolean;
  readonly hasSubgroups: boolean;
}

function writeRows(k: KernelBuilder, [input]: readonly KernelBuffer[], sink: Sink, plan: Plan): void {
  const { length } = plan;
  const lanes = lanesFitting([length]);
  workgroups(k, launched(plan.rows), GROUP_SIZE, (row, member) => {
    const across = acrossGroup(k, member, 1, plan.hasSubgroups);
    const eachVector = (body: (column: Value, x: Value) => void): void =>
      k.loop({ from: member, to: length / lanes, step: GROUP_SIZE }, (at) =>
        body(at.mul(lanes), input.load(row.mul(length).add(at.mul(lanes)), lanes)),
      );
    const meanOf = (term: Formula): Value => {
      const total = k.variable(constant("f32", 0, lanes));
      eachVector((_, x) => total.set(total.get().add(term(x))));
      const sums = total.get();
      return across(
        "add",
        listOf(lanes, (lane) => sums.lane(lane)).reduce((a, b) => a.add(b)),
      ).div(length);
    };
    const standardized = standardizerOf(meanOf, plan);
    eachVector((column, x) => sink(row, column, [standardized(x)], lanes));
  });
}

/** Standardizes each row in a workgroup of its own. */
export function standardize(
  trace: Trace,
  input: Operand,
  epsilon: number,
  centres: boolean,
  { hasSubgroups }: Capabilities,
): Operand | undefined {
  const [rows, length] = [countOf(input.shape.slice(0, -1)), pin(input.shape[input.shape.length - 1])];
  if (length < LEAST_SHARED_ROW) return undefined;
  return produceOnGpu(trace, { dtype: "float32", shape: input.shape }, [rows, length], {
    name: "standardize",
    inputs: [input],
    ...planned("f32", writeRows, { rows, length, epsilon, centres, hasSubgroups }),
  });
}
