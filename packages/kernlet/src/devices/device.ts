import type { CompileOptions } from "@kernlet/compiler";
import type { CompiledModel, Model, RuntimeOptions } from "@kernlet/runtime";
import type { GpuOptions } from "@kernlet/webgpu";

/** Where a model can run. */
export type DeviceName = "wasm" | "webgpu";

/** The options that pick a device. */
export interface DeviceOptions extends GpuOptions {
  /** Where to run the model, or a list of which the first that is available is taken. `"wasm"` by default. */
  readonly device?: DeviceName | readonly DeviceName[];
}

/** A device other than WebAssembly, ready for a model. */
export interface OpenDevice {
  readonly name: DeviceName;
  readonly settings: CompileOptions;
  instantiate(compiled: CompiledModel, options: RuntimeOptions): Promise<Pick<Model, "dispose">>;
}

/** Opens the device that some options ask for. It gives nothing for WebAssembly. */
export type ChooseDevice = (options: DeviceOptions) => Promise<OpenDevice | undefined>;
