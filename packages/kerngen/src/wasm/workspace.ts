import { KernletError, type TypedArray } from "@kernlet/tensor-types";
import { elementBytes } from "../ir/elements.ts";
import type { Kernel } from "../ir/nodes.ts";
import type { Target } from "../ir/target.ts";
import { type WasmKernelFunction, WasmModuleBuilder } from "./module.ts";

const PAGE_BYTES = 65536;
const ALIGNMENT = 64;

function aligned(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
}

/** Engines take gigabytes of address space for each memory, however small, and each fails in its own way without them. */
function reserving<T>(what: string, create: () => T): T {
  try {
    return create();
  } catch (cause) {
    const remedy = "drop what holds others. Under ulimit -v, raise it or start Node with --disable-wasm-trap-handler";
    throw new KernletError("OutOfMemory", `the host has no room for a WebAssembly ${what}: ${remedy}`, { cause });
  }
}

/** Kernels compiled into one module, which can run in any {@link WasmWorkspace}. */
export class WasmKernels {
  /** @internal */
  readonly module: WebAssembly.Module;
  /** @internal */
  readonly entries: readonly (Pick<Kernel, "tasks" | "scratchBytes"> & { readonly name: string })[];

  /** @throws `Unsupported` for a vector of more than 128 bits. */
  constructor(kernels: readonly Kernel[], target: Target) {
    const builder = new WasmModuleBuilder(target);
    this.entries = kernels.map((kernel) => ({
      name: builder.add(kernel),
      tasks: kernel.tasks,
      scratchBytes: kernel.scratchBytes,
    }));
    this.module = new WebAssembly.Module(builder.finish());
  }
}

/** A WebAssembly memory in which kernels run on the calling thread. It is freed when it is dropped. */
export class WasmWorkspace {
  private readonly memory: WebAssembly.Memory;
  private readonly instances = new WeakMap<WasmKernels, WebAssembly.Exports>();
  private top = 0;

  /** @throws `OutOfMemory` if the host gives no more memories. */
  constructor() {
    // A host with no WebAssembly at all is not short of memory.
    const { Memory } = WebAssembly;
    this.memory = reserving("memory", () => new Memory({ initial: 1 }));
  }

  /** The memory. Allocating and running may grow it, which empties views of it that were made before. */
  get buffer(): ArrayBuffer {
    return this.memory.buffer;
  }

  /**
   * Sets `bytes` aside, with undefined content, and returns their address.
   * @throws `OutOfMemory` past 4 GiB, or what the host allows.
   */
  allocate(bytes: number): number {
    const address = this.top;
    const missing = address + aligned(bytes) - this.buffer.byteLength;
    try {
      if (missing > 0) this.memory.grow(Math.ceil(missing / PAGE_BYTES));
    } catch (cause) {
      throw new KernletError("OutOfMemory", `cannot allocate ${bytes} bytes of WebAssembly memory`, { cause });
    }
    this.top += aligned(bytes);
    return address;
  }

  /** Gives back everything that was allocated, or all from the allocation at `address` on. */
  reset(address = 0): void {
    this.top = address;
  }

  /** Runs the kernel at `index` with its parameters at `addresses`: all of its tasks, or the first `tasks`. */
  run(kernels: WasmKernels, index: number, addresses: readonly number[], tasks?: number): void {
    const { top, memory } = this;
    const entry = kernels.entries[index];
    const exports =
      this.instances.get(kernels) ??
      reserving("instance", () => new WebAssembly.Instance(kernels.module, { env: { memory } })).exports;
    this.instances.set(kernels, exports);
    const table = this.allocate(4 * addresses.length);
    const scratch = this.allocate(entry.scratchBytes);
    this.top = top;
    new Uint32Array(this.buffer, table, addresses.length).set(addresses);
    (exports[entry.name] as WasmKernelFunction)(table, scratch, 0, tasks ?? entry.tasks);
  }
}

/** Compiles a kernel into a function that copies one typed array for each parameter in, and the outputs back. */
export function wrapKernel(kernel: Kernel, target: Target): (...arrays: TypedArray[]) => void {
  const kernels = new WasmKernels([kernel], target);
  const workspace = new WasmWorkspace();
  const { name, parameters } = kernel;
  return (...arrays) => {
    if (arrays.length !== parameters.length) {
      throw new KernletError("InvalidArgument", `${name} takes ${parameters.length} arrays, got ${arrays.length}`);
    }
    const contents = parameters.map(({ name, element }, i) => {
      if (
        arrays[i]?.BYTES_PER_ELEMENT !== elementBytes(element) ||
        /^Float/.test(arrays[i][Symbol.toStringTag]) !== (element[0] === "f")
      ) {
        throw new KernletError("InvalidType", `${name} needs a typed array of ${element}`);
      }
      return new Uint8Array(arrays[i].buffer, arrays[i].byteOffset, arrays[i].byteLength);
    });
    workspace.reset();
    const addresses = contents.map((bytes) => workspace.allocate(bytes.length));
    for (const [i, bytes] of contents.entries()) new Uint8Array(workspace.buffer).set(bytes, addresses[i]);
    workspace.run(kernels, 0, addresses);
    for (const [i, bytes] of contents.entries()) {
      if (parameters[i].role === "output") bytes.set(new Uint8Array(workspace.buffer, addresses[i], bytes.length));
    }
  };
}
