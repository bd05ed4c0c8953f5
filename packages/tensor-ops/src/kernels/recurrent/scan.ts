import type { KernelBuffer, Value } from "@kernlet/kerngen";
import { minus, pin, times } from "../../sizes/arithmetic.ts";
import { withCrews } from "../../trace/crew.ts";
import { indexOf } from "../../trace/loops.ts";
import { type FixedOperand, newOperand, type Operand } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { type Frame, frameOf, type Vector } from "./frame.ts";
import type { Matrix } from "./matrix.ts";

/** What a recurrent layer does at each step. */
export interface Cell {
  /** The other operands that it reads. */
  readonly parameters: readonly (Operand | undefined)[];
  /** Updates one batch's states, which are float32, from each gate's sum over the input and the hidden state. */
  update(frame: Frame, gates: readonly Vector[], states: readonly KernelBuffer[]): void;
}

/** A recurrent layer whose input has been multiplied by its weights already. */
export interface Scan {
  /** Each gate's sum over the input: `[batches, steps, gates * units]`, or `[batches, gates * units]` for one step. */
  readonly drive: Operand;
  /** What the drive of each gate must be multiplied by, if it is quantized. */
  readonly driveScales?: readonly number[];
  /** Takes the hidden state to the gates. */
  readonly recurrence: Matrix;
  /** Each is `[batches, size]`. The first is the hidden state, which is also each step's output. */
  readonly states: readonly FixedOperand[];
  readonly cell: Cell;
  /** Whether the steps are the outermost axis of the drive and the output. */
  readonly timeMajor?: boolean;
  /** Whether to go from the last step to the first. */
  readonly reverse?: boolean;
}

/** Runs a cell along a sequence in one kernel, with a task for each batch. Gives the output, then the last states. */
export function scan(
  trace: Trace,
  { drive, driveScales, recurrence, states, cell, timeMajor, reverse }: Scan,
): Operand[] {
  const [batches, width] = states[0].shape;
  const steps = drive.shape.length === 2 ? 1 : drive.shape[timeMajor ? 0 : 1];
  const columns = pin(drive.shape[drive.shape.length - 1]);
  const inputs = [drive, recurrence.packed, ...states, ...cell.parameters].filter((operand) => operand !== undefined);
  const output = newOperand({ ...states[0], shape: drive.shape.with(-1, width) });
  const lastStates = states.map((state) => newOperand(state));
  const outputs = [output, ...lastStates];
  const write = (frame: Frame, batch: Value): void => {
    const current = states.map(({ shape }) => frame.crew.memory("f32", shape[1]));
    for (const [i, state] of states.entries()) {
      const size = state.shape[1];
      frame.each(size, (piece) => piece.write(current[i], piece.read(state, batch.mul(size))));
    }
    frame.k.loop(indexOf(steps), (step) => {
      const time = reverse ? step.neg().add(indexOf(minus(steps, 1))) : step;
      const row = timeMajor ? time.mul(batches).add(batch) : batch.mul(indexOf(steps)).add(time);
      const gates = recurrence.times(frame, current[0]).map(
        (fromState, gate, { length }): Vector =>
          (piece) => {
            const fromInput = piece.read(drive, row.mul(columns).add((gate * columns) / length));
            return fromState(piece).add(driveScales ? fromInput.mul(driveScales[gate]) : fromInput);
          },
      );
      cell.update(frame, gates, current);
      frame.each(width, (piece) => piece.write(output, piece.read(current[0]), row.mul(width)));
    });
    for (const [i, state] of lastStates.entries()) {
      const size = state.shape[1];
      frame.each(size, (piece) => piece.write(state, piece.read(current[i]), batch.mul(size)));
    }
  };
  withCrews(trace, (crews) =>
    trace.kernel({
      name: "recurrent",
      inputs,
      outputs,
      multiplyAdds: times(steps, batches * recurrence.multiplyAdds),
      build: (k, buffers) =>
        crews(k, batches, (batch, crew) =>
          write(frameOf(k, trace.target, crew, [...inputs, ...outputs], buffers), batch),
        ),
    }),
  );
  return outputs;
}
