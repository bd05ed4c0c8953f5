// Some kernels have few tasks, each a long chain of stages, as a recurrent layer has. A GPU gives each task many threads.
import type { Element, KernelBuffer, KernelBuilder, Value } from "@kernlet/kerngen";
import type { Size } from "../sizes/arithmetic.ts";
import { loopInPieces, parallel } from "./loops.ts";
import type { Trace } from "./trace.ts";

/** The threads that carry out one task. All of them must reach each call. */
export interface Crew {
  readonly isAlone?: boolean;
  /** Declares memory that all of them see. */
  memory(element: Element, length: number): KernelBuffer;
  /** Shares out a loop whose turns are independent, and waits for all. */
  share(range: Parameters<KernelBuilder["loop"]>[0], body: (index: Value) => void): void;
  /** The same for so many elements, of which one thread takes `width` at a time. */
  inPieces(length: number, width: number, body: (start: Value, count: number) => void): void;
  /** Waits until all have got here. */
  wait?(): void;
}

/** Writes a kernel's parallel range, with a crew for each task. */
export type Crews = (k: KernelBuilder, tasks: Size, body: (task: Value, crew: Crew) => void) => void;

const alone: Crews = (k, tasks, body) =>
  parallel(k, tasks, (task) =>
    body(task, {
      isAlone: true,
      memory: (element, length) => k.scratch(element, length),
      share: (range, each) => k.loop(range, each),
      inPieces: (length, width, each) => loopInPieces(k, length, width, each),
    }),
  );

/** Has `add` record a kernel with the back end's crews, or else with one thread for each task. */
export function withCrews(trace: Trace, add: (crews: Crews) => void): void {
  if (!trace.circumstances.backend?.withCrews?.(trace, add)) add(alone);
}
