import { type Cell, SymbolTable } from "@kernlet/symbol-table";
import { copyTensor, type Tensor } from "@kernlet/tensor-types";
import type { Linked, Run } from "./machine.ts";
import type { CompiledModel } from "./program.ts";

/** A tensor that nothing else refers to: itself if this run made it and has not handed it out yet, else a copy. */
export function owned(tensor: Tensor, run: Run): Tensor {
  return run.made.delete(tensor.data) ? tensor : copyTensor(tensor);
}

/** A model's variables and tables. A tensor in here is never changed, only replaced. */
export class State {
  private readonly symbols = new SymbolTable();
  private readonly cells: readonly Cell[];
  private saved: readonly Tensor[] = [];

  constructor(state: CompiledModel["state"]) {
    this.cells = state.map(({ name, initial }) => this.symbols.register(name, "tensor", copyTensor(initial)));
  }

  values(): Tensor[] {
    return this.cells.map((cell) => cell.get("tensor"));
  }

  /** Calls a function with the state, and returns its own results. If it or `check` fails, the state stays as it was. */
  call(linked: Linked, args: readonly Tensor[], run: Run, check?: (results: readonly Tensor[]) => void): Tensor[] {
    const before = this.values();
    const results = linked([...args, ...before], run);
    check?.(results);
    results.splice(results.length - before.length).forEach((tensor, i) => {
      this.cells[i].set("tensor", tensor.data === before[i].data ? tensor : owned(tensor, run));
    });
    return results;
  }

  /** Makes the present values those to which {@link restore} returns. */
  save(): void {
    this.saved = this.values();
  }

  restore(): void {
    for (const [i, tensor] of this.saved.entries()) this.cells[i].set("tensor", tensor);
  }
}
