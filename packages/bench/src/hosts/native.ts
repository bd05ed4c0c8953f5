import { NODE } from "../machine.ts";
import { withPauses } from "../native/idle.ts";
import { liteRtInPython } from "../native/litert-python.ts";
import { requireOnnxRuntimeNode } from "../native/onnxruntime-node.ts";
import { loadInKernlet, loadInKernletNatively } from "../runtimes/kernlet.ts";
import { onnxRuntimeOf } from "../runtimes/onnxruntime.ts";
import { NATIVE_PEERS } from "../runtimes/session.ts";
import { race } from "../speed/race.ts";
import type { Host, HostOptions } from "./host.ts";

/** Where the native peers are, and what of Kernlet's meets them. */
export interface NativeHostOptions extends HostOptions {
  /** Kernlet runs as WebAssembly unless this is `"native"`. */
  readonly device?: string;
  /** A folder in which onnxruntime-node is installed. */
  readonly peer?: string;
  /** A Python that has ai-edge-litert. */
  readonly python?: string;
}

/** Runs Kernlet in this process, beside the native peer for the models' format. */
export function openBesideNative({ device, format = "tflite", selfCheck, peer, python }: NativeHostOptions): Host {
  const rival =
    format === "onnx" ? withPauses(onnxRuntimeOf(requireOnnxRuntimeNode(peer), "cpu")) : liteRtInPython(python);
  const kernlet = withPauses(device === "native" ? loadInKernletNatively : loadInKernlet);
  return {
    name: `${NODE}, ${device === "native" ? "native code" : "WebAssembly"}`,
    peer: NATIVE_PEERS[format],
    race: (job) => race(job, selfCheck ? rival : kernlet, [rival]),
    close: async () => {},
  };
}
