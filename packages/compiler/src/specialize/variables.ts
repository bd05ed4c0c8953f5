import type { Variable } from "@kernlet/graph";
import { constantOf, constantValue, countKeys, findInTable, type Operand, pinned } from "@kernlet/tensor-ops/steps";
import { elementCount, formatType, KernletError, quote, zeros } from "@kernlet/tensor-types";
import type { Frame } from "./context.ts";
import type { IntrinsicDefinition } from "./intrinsic.ts";

function nameIn(handle: Operand): string {
  return String(constantValue(handle).data[0]);
}

function placeOf({ context }: Frame, kind: Variable["kind"], handle: Operand): number {
  return context.state.placeOf(kind, nameIn(handle));
}

/** A variable's tensor, or a table's keys and values. */
function read(frame: Frame, kind: Variable["kind"], handle: Operand): Operand[] {
  const place = placeOf(frame, kind, handle);
  if (frame.state[place]) return frame.state.slice(place, place + (kind === "table" ? 2 : 1)) as Operand[];
  throw new KernletError("InvalidModel", `${quote(nameIn(handle))} is read before anything is put into it`);
}

/** Reading and writing state adds no step: it only changes which operand a variable stands for. */
export const VARIABLE_INTRINSICS: Readonly<Record<string, IntrinsicDefinition>> = {
  readVariable: { inputs: ["handle:value"], trace: (frame, [handle]) => read(frame, "tensor", handle) },
  assignVariable: {
    inputs: ["handle:value", "value"],
    trace(frame, [handle, value]) {
      frame.state[placeOf(frame, "tensor", handle)] = value;
      return [];
    },
  },
  importTable: {
    inputs: ["handle:value", "keys", "values"],
    trace(frame, [handle, ...lists]) {
      const [keys, values] = lists.map(pinned);
      if (elementCount(keys.shape) !== elementCount(values.shape) || [keys.dtype, values.dtype].includes("complex64")) {
        throw new KernletError(
          "InvalidShape",
          `keys ${formatType(keys)} do not pair with values ${formatType(values)}`,
        );
      }
      const place = placeOf(frame, "table", handle);
      if (!frame.state[place]) frame.state.splice(place, 2, keys, values);
      return [];
    },
  },
  findInTable: {
    inputs: ["handle:value", "keys", "default"],
    trace(frame, [handle, wanted, fallback]) {
      const [keys, values] = read(frame, "table", handle);
      if (wanted.dtype !== keys.dtype || fallback.dtype !== values.dtype || fallback.shape.includes(0)) {
        const got = `keys ${formatType(pinned(wanted))} and default ${formatType(pinned(fallback))}`;
        throw new KernletError("InvalidType", `the table maps ${keys.dtype} to ${values.dtype}, got ${got}`);
      }
      return frame.trace.host(findInTable, [keys, values, wanted, fallback], null, [
        { dtype: values.dtype, shape: wanted.shape },
      ]);
    },
  },
  tableSize: {
    inputs: ["handle:value"],
    trace(frame, [handle]) {
      const keys = frame.state[placeOf(frame, "table", handle)];
      if (!keys) return [constantOf(zeros("int64", [1]))];
      return frame.trace.host(countKeys, [keys], null, [{ dtype: "int64", shape: [1] }]);
    },
  },
};
