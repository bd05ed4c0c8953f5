import { byteLength, bytesOf, KernletError, type Tensor, type TypedArray } from "@kernlet/tensor-types";
import { share } from "./caches.ts";
import { type Destination, overlap, roomIn } from "./destinations.ts";
import { type Device, download, isHeld } from "./device.ts";
import type { Content, DeviceBuffer, Held, Port } from "./program.ts";
import type { RunState } from "./run-state.ts";

/** What a string takes in a list. */
const REFERENCE_BYTES = 8;

/** A model may list one tensor as any number of outputs, and each gets a copy. */
function checkSize(results: readonly (Tensor | Held)[], { memoryLimit }: Device): void {
  let bytes = 0;
  for (const result of results) {
    bytes += result.dtype === "string" ? REFERENCE_BYTES * (result as Tensor).data.length : byteLength(result);
  }
  if (bytes <= memoryLimit) return;
  throw new KernletError("MemoryLimit", `the outputs need ${bytes} bytes of memory, and memoryLimit is ${memoryLimit}`);
}

/** An input can come through a model as it is, and the caller may have given its array for an output too. */
export function clearOf(destinations: readonly Destination[], content: Content, run: RunState): Content {
  const data = content && !isHeld(content) ? content.data : undefined;
  const isAtRisk = ArrayBuffer.isView(data) && destinations.some((to) => typeof to === "object" && overlap(to, data));
  return isAtRisk ? run.adopt(run.owned(content as Tensor)) : content;
}

/** Copies a run's results to their destinations: all of them, or if that cannot be done, none. */
export function deliver(
  device: Device,
  ports: readonly Port[],
  contents: readonly Content[],
  destinations: readonly Destination[],
  run: RunState,
): (Tensor | Held)[] {
  const results = ports.map(({ position }) => contents[position] as Tensor | Held);
  checkSize(results, device);
  const outputs: (Tensor | Held)[] = [];
  const shared: (DeviceBuffer | undefined)[] = [];
  try {
    for (const [i, result] of results.entries()) {
      const to = destinations[i];
      const { dtype, shape, quantization } = result;
      if (to === undefined) outputs.push(isHeld(result) ? download(device, result) : run.owned(result));
      else if (to === "device") {
        shared[i] = isHeld(result) ? share(result.buffer) : undefined;
        outputs.push({ dtype, shape, quantization, buffer: shared[i] ?? device.allocate(byteLength(result)) });
      } else outputs.push({ dtype, shape, quantization, data: roomIn(to, ports[i].name, result) } as Tensor);
    }
  } catch (error) {
    for (const output of outputs) if (isHeld(output)) device.free(output.buffer);
    throw error;
  }
  destinations.forEach((to, i) => {
    const [output, result] = [outputs[i], results[i]];
    if (shared[i]) return;
    if (isHeld(output)) device.write(output.buffer, result);
    else if (to && isHeld(result)) device.read(result, output.data as TypedArray);
    else if (to) bytesOf(output).set(bytesOf(result as Tensor));
  });
  return outputs;
}
