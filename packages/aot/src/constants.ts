import type { Constant } from "@kernlet/runtime";
import { bytesOf, type Tensor } from "@kernlet/tensor-types";

/** A tensor's data, in the form that packed weights have. */
export function constantOf(tensor: Tensor): Constant {
  const bytes = bytesOf(tensor);
  return { byteLength: bytes.length, write: (target) => target.set(bytes) };
}
