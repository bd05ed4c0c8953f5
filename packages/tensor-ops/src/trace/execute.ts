import { WasmKernels, WasmWorkspace } from "@kernlet/kerngen";
import { bytesOf, copyTensor, KernletError, type Tensor, tensorFromBytes, zeros } from "@kernlet/tensor-types";
import { pinned } from "../sizes/shapes.ts";
import { type Binding, bindingsOf, emit } from "./emit.ts";
import { type Operand, retype, type Storage } from "./operand.ts";
import type { Step } from "./steps.ts";
import type { Trace } from "./trace.ts";

/** A workspace that has grown past this is dropped after use, so that one large call does not hold its memory. */
const MOST_IDLE_BYTES = 2 ** 27;

let idle: WasmWorkspace | undefined;

function isMadeFrom(source: Storage, storage: Storage): boolean {
  const made = [...(source.derived?.values() ?? [])].flat().filter((operand) => operand.storage !== source);
  return source === storage || made.some((operand) => isMadeFrom(operand.storage, storage));
}

/** A workspace in which a constant, and those that are made from it, stay from one run to the next. */
export class Residence {
  readonly workspace = new WasmWorkspace();
  readonly addresses = new Map<Storage, number>();
  /** Where the memory for a single run starts. */
  end = 0;
  private readonly source: Storage;

  constructor(source: Storage) {
    this.source = source;
  }

  /** Writes those of the storages that belong here, and are not here yet. */
  admit(storages: readonly Storage[]): void {
    const { workspace } = this;
    for (const storage of storages) {
      if (!storage.write || this.addresses.has(storage) || !isMadeFrom(this.source, storage)) continue;
      const address = workspace.allocate(storage.byteLength);
      storage.write(new Uint8Array(workspace.buffer, address, storage.byteLength).fill(0));
      this.addresses.set(storage, address);
      this.end = workspace.allocate(0);
    }
  }
}

/** Steps compiled just as they are, with no fusion or planning: for direct calls, and for folding constants. */
export class Executable {
  private readonly steps: readonly Step[];
  private readonly inputs: readonly Operand[];
  private readonly outputs: readonly Operand[];
  private readonly bindings: Binding[][];
  private readonly kernels: WasmKernels;

  constructor({ steps, target }: Trace, inputs: readonly Operand[], outputs: readonly Operand[]) {
    const generated = steps.filter((step) => step.kind !== "host");
    this.steps = steps;
    this.inputs = inputs;
    this.outputs = outputs;
    this.bindings = generated.map(bindingsOf);
    this.kernels = new WasmKernels(
      generated.map((step) => emit(step, target).kernel),
      target,
    );
  }

  /** Runs the steps. The results share no memory with the arguments. */
  run(args: readonly Tensor[], residence?: Residence): Tensor[] {
    if (residence) {
      residence.workspace.reset(residence.end);
      residence.admit(this.bindings.flat().map(({ storage }) => storage));
      return this.runIn(residence.workspace, args, new Map(residence.addresses));
    }
    // Reading a constant may run other steps, which then find no idle workspace and make their own.
    const workspace = idle ?? new WasmWorkspace();
    idle = undefined;
    try {
      return this.runIn(workspace, args, new Map());
    } finally {
      workspace.reset();
      if (workspace.buffer.byteLength <= MOST_IDLE_BYTES) idle = workspace;
    }
  }

  private runIn(workspace: WasmWorkspace, args: readonly Tensor[], addresses: Map<Storage, number>): Tensor[] {
    const tensors = new Map(this.inputs.map(({ storage }, i) => [storage, args[i]]));
    const outside = (storage: Storage): Tensor | undefined => tensors.get(storage) ?? storage.read?.();
    const addressOf = (storage: Storage): number => {
      let address = addresses.get(storage);
      if (address === undefined) {
        address = workspace.allocate(storage.byteLength);
        addresses.set(storage, address);
        const tensor = outside(storage);
        if (tensor) new Uint8Array(workspace.buffer).set(bytesOf(tensor), address);
      }
      return address;
    };
    const copyOf = (given: Operand): Tensor => {
      const operand = pinned(given);
      const { storage, dtype, shape, quantization } = operand;
      const tensor = outside(storage);
      if (tensor) return retype(copyTensor(tensor), operand);
      if (storage.byteLength === 0) return zeros(dtype, shape, quantization);
      const address = addressOf(storage);
      return tensorFromBytes(operand, new Uint8Array(workspace.buffer, address, storage.byteLength).slice());
    };

    let index = 0;
    for (const step of this.steps) {
      if (step.kind === "host") {
        const inputs = step.inputs.map((operand) => {
          const tensor = outside(operand.storage);
          return tensor ? retype(tensor, pinned(operand)) : copyOf(operand);
        });
        for (const [i, result] of step.host.run(inputs, step.options).entries())
          tensors.set(step.outputs[i].storage, result);
        continue;
      }
      const places = this.bindings[index].map(({ storage, byteOffset }) => addressOf(storage) + byteOffset);
      workspace.run(this.kernels, index++, places);
      if (step.kind === "kernel" && step.failure) {
        const [failed, ...details] = copyOf(step.outputs[0]).data;
        if (failed)
          throw new KernletError(
            step.failure.code,
            step.failure.message.replaceAll("{}", () => `${details.shift()}`),
          );
      }
    }
    return this.outputs.map(copyOf);
  }
}
