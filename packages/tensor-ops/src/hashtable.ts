import { hostWasmTarget, WasmKernels, WasmWorkspace } from "@kernlet/kerngen";
import {
  bytesOf,
  checkTensor,
  copyTensor,
  type DataType,
  elementCount,
  type Tensor,
  type TensorType,
  typeOf,
  zeros,
} from "@kernlet/tensor-types";
import { copyPlain } from "./direct/copy-plain.ts";
import { pickStrings } from "./host/text.ts";
import { lookUpRows, requireLookups } from "./kernels/hashtable.ts";
import { hashtableLookup as operator } from "./operators/lookup.ts";
import { bindingsOf, emit } from "./trace/emit.ts";
import { constantOf, newOperand, type Storage } from "./trace/operand.ts";
import type { KernelStep } from "./trace/steps.ts";
import { Trace } from "./trace/trace.ts";

/** A query runs in batches of about this many output elements, which stay in the cache. */
const BATCH_ELEMENTS = 2048;

/** What a lookup finds. */
export interface LookupResult<D extends DataType = DataType> {
  /** The table's row for each lookup. For a miss it is all zero bytes, or the empty string. */
  readonly output: Tensor<D>;
  /** 1 for each lookup that is among the keys, and 0 for the others. */
  readonly hits: Tensor<"uint8">;
}

/** A table that is ready for queries. It holds its own copy of the keys and rows, and is freed when it is dropped. */
export interface Hashtable<D extends DataType = DataType> {
  /** Looks up any number of int32 keys, of shape `[n]`. */
  lookup(lookups: Tensor): LookupResult<D>;
}

/**
 * Finds int32 `lookups` of `[n]` among strictly ascending int32 `keys` of `[k]`, and copies their rows of a `table`
 * of `[k, ...rest]` bit for bit. To query one table often, use {@link prepareHashtable}.
 * @throws `InvalidType`, `InvalidShape` or `KeysNotSorted`.
 */
export function hashtableLookup<T extends Tensor>(lookups: Tensor, keys: Tensor, table: T): LookupResult<T["dtype"]> {
  const [output, hits] = operator(lookups, keys, table);
  return { output, hits } as LookupResult<T["dtype"]>;
}

/** An operand's place in a workspace, for one batch of lookups. */
interface Port {
  readonly address: number;
  readonly bytesEach: number;
}

/** The lookup kernels for one batch, with the table in their memory. It keeps nothing else of the table alive. */
class ResidentTable implements Hashtable {
  private readonly workspace = new WasmWorkspace();
  private readonly kernels: WasmKernels;
  private readonly parameters: readonly number[][];
  private readonly ports: readonly Port[];
  private readonly batch: number;
  private readonly rowType: TensorType;
  private readonly strings: Tensor | undefined;

  constructor(keys: Tensor, table: Tensor) {
    const { workspace } = this;
    const trace = new Trace(hostWasmTarget());
    this.batch = Math.ceil(BATCH_ELEMENTS / Math.max(1, elementCount(table.shape.slice(1))));
    const lookups = newOperand({ dtype: "int32", shape: [this.batch] });
    const [rows, hits] = lookUpRows(trace, lookups, constantOf(keys), constantOf(table));
    const addresses = new Map<Storage, number>();
    const addressOf = (storage: Storage): number => {
      const address = addresses.get(storage) ?? workspace.allocate(storage.byteLength);
      addresses.set(storage, address);
      return address;
    };
    const steps = trace.steps as KernelStep[];
    this.kernels = new WasmKernels(
      steps.map((step) => emit(step, trace.target).kernel),
      trace.target,
    );
    this.parameters = steps.map((step) =>
      bindingsOf(step).map(({ storage, byteOffset }) => addressOf(storage) + byteOffset),
    );
    this.ports = [lookups, rows, hits].map(({ storage }) => ({
      address: addressOf(storage),
      bytesEach: storage.byteLength / this.batch,
    }));
    for (const [storage, address] of addresses)
      storage.write?.(new Uint8Array(workspace.buffer, address, storage.byteLength));
    this.rowType = copyPlain(typeOf(rows));
    this.strings = table.dtype === "string" ? copyTensor(table) : undefined;
  }

  lookup(given: Tensor): LookupResult {
    const lookups = checkTensor(given);
    requireLookups(lookups);
    const [count] = lookups.shape;
    const { dtype, shape, quantization } = this.rowType;
    const rows = zeros(dtype, shape.with(0, count), quantization);
    const hits = zeros("uint8", [count]);
    const [wanted, ...results] = [lookups, rows, hits].map(bytesOf);
    const [input, ...outputs] = this.ports;
    for (let start = 0; start < count; start += this.batch) {
      const tasks = Math.min(this.batch, count - start);
      this.bytesAt(input, tasks).set(wanted.subarray(4 * start, 4 * (start + tasks)));
      for (const [i, addresses] of this.parameters.entries()) this.workspace.run(this.kernels, i, addresses, tasks);
      for (const [i, port] of outputs.entries()) results[i].set(this.bytesAt(port, tasks), start * port.bytesEach);
    }
    return { output: this.strings ? pickStrings.run([this.strings, rows], null)[0] : rows, hits };
  }

  private bytesAt({ address, bytesEach }: Port, count: number): Uint8Array {
    return new Uint8Array(this.workspace.buffer, address, count * bytesEach);
  }
}

/**
 * Checks, indexes and compiles a table once, so that a query costs only its own lookups.
 * The keys, the table and the results are as for {@link hashtableLookup}.
 * @throws `InvalidType`, `InvalidShape` or `KeysNotSorted`.
 */
export function prepareHashtable<T extends Tensor>(keys: Tensor, table: T): Hashtable<T["dtype"]> {
  return new ResidentTable(checkTensor(keys), checkTensor(table)) as Hashtable as Hashtable<T["dtype"]>;
}
