import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { planned } from "../../layout/map.ts";
import { clamp } from "../../quantization/real.ts";
import { denseMatrices, packPanels } from "../../schedules/matmul/weights.ts";
import { exampleOf, quotientUp, type Size, times } from "../../sizes/arithmetic.ts";
import { countOf, denseStrides, type Sizes } from "../../sizes/shapes.ts";
import { type Crew, type Crews, withCrews } from "../../trace/crew.ts";
import { coordinatesOf, indexOf, offsetOf, sizeValue } from "../../trace/loops.ts";
import { type FixedOperand, newOperand, type Operand } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { CELLS, CURVES, type GateFunction, type Phase, type Units } from "./float-cells.ts";

/** Independent sums, enough to hide the latency of a multiply-add. */
const MOST_SUMS = 8;
/** From this many units on, the weights outgrow the first cache, and sequences go through them together. */
const LEAST_SHARED_UNITS = 48;

/** A float32 layer's settings. */
export interface Recurrence {
  readonly cell: keyof typeof CELLS;
  readonly steps: Size;
  readonly batches: Size;
  readonly units: number;
  /** For each direction, whether it goes from the last step to the first. */
  readonly backwards: readonly boolean[];
  /** The cell's functions, for each direction. */
  readonly curves: readonly (readonly GateFunction[])[];
  readonly clip?: number;
  readonly batchMajor?: boolean;
}

/** What a layer reads, as `recurrentLayer` describes it. `drive` is the input times its weights. */
export type Parts<T> = { readonly drive: T } & Partial<Record<"bias" | "lengths" | "hidden" | "cell" | "peepholes", T>>;

interface Plan extends Recurrence {
  /** The parts that are there, in the order of the kernel's parameters. */
  readonly names: readonly string[];
  readonly lanes: number;
  /** How many sequences a task takes. */
  readonly rows: number;
}

/** The fewest panels that cover some columns, all of one width. */
function panelsOf(columns: number, lanes: number): [count: number, width: number] {
  const count = Math.ceil(columns / (MOST_SUMS * lanes));
  return [count, Math.ceil(columns / count / lanes) * lanes];
}

/** The sizes of each step's results and of a state, from one for each of the step, the direction and the batch. */
function arranged<T>({ batchMajor }: Recurrence, step: T, direction: T, batch: T): [output: T[], state: T[]] {
  return batchMajor
    ? [
        [batch, step, direction],
        [batch, direction],
      ]
    : [
        [step, direction, batch],
        [direction, batch],
      ];
}

/** Multiplies each row of a state by a phase's packed weights. A row of `sums` is `stride` long. */
function multiply(
  k: KernelBuilder,
  crew: Crew,
  { units, lanes, rows }: Plan,
  { gates: [first, count] }: Phase,
  [state, weights, sums]: readonly KernelBuffer[],
  direction: Value,
  stride: number,
): void {
  const [panels, width] = panelsOf(count * units, lanes);
  const tile = width / rows;
  crew.share(panels, (panel) =>
    k.loop({ from: 0, to: width, step: tile }, (column) => {
      const start = offsetOf([direction, panel, column], [panels * units * width, units * width, 1]);
      const totals = Array.from({ length: rows }, () =>
        Array.from({ length: tile / lanes }, () => k.variable(constant("f32", 0, lanes))),
      );
      k.loop(units, (at) => {
        const right = totals[0].map((_, v) => weights.load(start.add(at.mul(width)).add(v * lanes), lanes));
        for (const [row, own] of totals.entries()) {
          const left = state.load(at.add(row * units)).splat(lanes);
          for (const [v, total] of own.entries()) total.set(left.mulAdd(right[v], total.get()));
        }
      });
      for (const [row, own] of totals.entries()) {
        const values = own.map((total) => total.get());
        sums.store(offsetOf([panel, column, row, first], [width, 1, stride, units]), values);
      }
    }),
  );
}

function writeScan(k: KernelBuilder, buffers: readonly KernelBuffer[], plan: Plan, crews: Crews): void {
  const { steps, batches, units, backwards, curves, clip, names, lanes, rows } = plan;
  const { gates, phases } = CELLS[plan.cell]();
  const parts = Object.fromEntries(names.map((name, i) => [name, buffers[i]])) as Parts<KernelBuffer>;
  const packed = buffers.slice(names.length);
  const [output, ...lastStates] = packed.splice(phases.length);
  const [directions, columns] = [backwards.length, gates * units];
  const [outputStrides, stateStrides] = arranged(plan, steps, directions, batches).map((shape) =>
    denseStrides([...shape, units]),
  );
  const driveStrides = denseStrides([...(plan.batchMajor ? [batches, steps] : [steps, batches]), directions, columns]);
  // The last panel may reach past the last gate.
  const stride = columns + MOST_SUMS * lanes;
  const groups = quotientUp(batches, rows);

  crews(k, times(groups, directions), (task, crew) => {
    const sums = crew.memory("f32", rows * stride);
    const states = [0, 1].map(() => crew.memory("f32", rows * units));
    const [group, direction] = coordinatesOf(task, [groups, directions]);
    const eachRow = (body: (row: Value, batch: Value, length: Value) => void): void =>
      k.loop(rows === 1 ? 1 : sizeValue(batches).sub(group.mul(rows)).min(rows), (row) => {
        const batch = group.mul(rows).add(row);
        body(row, batch, parts.lengths?.load(batch).to("i32") ?? sizeValue(steps));
      });
    const copy = (to: KernelBuffer, at: Value, from?: KernelBuffer, start = at): void =>
      crew.inPieces(units, lanes, (unit, count) =>
        to.store(at.add(unit), from?.load(start.add(unit), lanes, { count }) ?? constant("f32", 0, lanes), { count }),
      );
    const stateAt = (batch: Value): Value => offsetOf(arranged(plan, task, direction, batch)[1], stateStrides);
    const outputAt = (time: Value, batch: Value): Value =>
      offsetOf(arranged(plan, time, direction, batch)[0], outputStrides);
    const apply = (curve: number, x: Value): Value => {
      const [first, second = first] = curves.map((own) => own[curve]);
      const of = ({ name, alpha = 0, beta = 0 }: GateFunction): Value => CURVES[name](x, alpha, beta);
      return JSON.stringify(first) === JSON.stringify(second)
        ? of(first)
        : direction.eq(0).select(of(first), of(second));
    };
    const unitsAt = (row: Value, drive: Value, unit: Value, count: number): Units => {
      const read = (buffer: KernelBuffer, at: Value): Value => buffer.load(at.add(unit), lanes, { count });
      const biased = (sum: Value, gate: number): Value =>
        parts.bias ? sum.add(read(parts.bias, direction.mul(2 * columns).add(gate * units))) : sum;
      return {
        fromInput: (gate) => biased(read(parts.drive, drive.add(gate * units)), gate),
        fromState: (gate) => biased(read(sums, row.mul(stride).add(gate * units)), gates + gate),
        apply,
        open: (curve, sum) => apply(curve, clip === undefined ? sum : clamp(sum, -clip, clip)),
        peep: (gate, state, sum) =>
          parts.peepholes
            ? read(parts.peepholes, offsetOf([direction, gate], [3 * units, units])).mulAdd(state, sum)
            : sum,
        get: (state) => read(states[state], row.mul(units)),
        set: (state, value) => states[state].store(row.mul(units).add(unit), value, { count }),
      };
    };

    // Rows past the last sequence are multiplied too, and what lay there before could be slow subnormals.
    if (rows > 1) k.loop(rows, (row) => states.map((state) => copy(state, row.mul(units))));
    eachRow((row, batch) => {
      for (const [i, first] of [parts.hidden, parts.cell].slice(0, lastStates.length).entries())
        copy(states[i], row.mul(units), first, stateAt(batch));
    });
    k.loop(indexOf(steps), (step) => {
      for (const [i, phase] of phases.entries()) {
        const isLast = i === phases.length - 1;
        multiply(k, crew, plan, phase, [states[phase.state], packed[i], sums], direction, stride);
        eachRow((row, batch, length) => {
          const mirrored = length.sub(1).sub(step);
          const time = backwards[0] ? mirrored : backwards[1] ? direction.eq(0).select(step, mirrored) : step;
          const advance = (): void => {
            const drive = offsetOf([...(plan.batchMajor ? [batch, time] : [time, batch]), direction], driveStrides);
            crew.inPieces(units, lanes, (unit, count) => phase.update(unitsAt(row, drive, unit, count)));
            if (isLast) copy(output, outputAt(time, batch), states[0], row.mul(units));
          };
          if (parts.lengths) k.if(step.lt(length), advance, () => copy(output, outputAt(step, batch)));
          else advance();
        });
      }
    });
    eachRow((row, batch, length) => {
      for (const [i, last] of lastStates.entries()) {
        copy(last, stateAt(batch), states[i], row.mul(units));
        if (parts.lengths) k.if(length.eq(0), () => copy(last, stateAt(batch)));
      }
    });
  });
}

/** The shapes of a layer's output and of each of its states. */
export function recurrentShapes(layer: Recurrence): Sizes[] {
  return arranged(layer, layer.steps, layer.backwards.length, layer.batches).map((shape) => [...shape, layer.units]);
}

/**
 * Runs a cell along sequences in one kernel, with a task for each direction and a few sequences. Gives the output,
 * then the last states.
 * @param weights `[directions, gates * units, units]`.
 */
export function scanFloats(trace: Trace, layer: Recurrence, weights: FixedOperand, parts: Parts<Operand>): Operand[] {
  const { steps, batches, units, backwards } = layer;
  const { lanes, isGpu } = trace.target;
  const { gates, states, phases } = CELLS[layer.cell]();
  const widths = phases.map(({ gates: [, count] }) => panelsOf(count * units, lanes)[1]);
  const packed = phases.map(({ gates: [first, count] }, i) => {
    const sizes = { operand: weights, zeroPoint: 0, taps: 1, channels: units, columns: count * units };
    const stack = [{ size: backwards.length, stride: gates * units * units }];
    return packPanels(trace, { ...denseMatrices(sizes, 1, true), stack, offset: first * units * units }, widths[i], 1);
  });
  const divides = (rows: number): boolean => widths.every((width) => width % (rows * lanes) === 0);
  const mayShare = units >= LEAST_SHARED_UNITS && !isGpu;
  const rows = [4, 2].find((own) => mayShare && exampleOf(batches) >= own && divides(own)) ?? 1;
  const given = Object.entries(parts).filter(([, part]) => part);
  const [output, state] = recurrentShapes(layer);
  const outputs = [output, state, state].slice(0, 1 + states).map((shape) => newOperand({ dtype: "float32", shape }));
  const plan = { ...layer, names: given.map(([name]) => name), lanes, rows };
  withCrews(trace, (crews) =>
    trace.kernel({
      name: "recurrence",
      inputs: [...given.map(([, part]) => part), ...packed],
      outputs,
      multiplyAdds: countOf([steps, batches, ...weights.shape]),
      ...planned("f32", (k, buffers) => writeScan(k, buffers, plan, crews), plan),
    }),
  );
  return outputs;
}
