import type { CompileOptions } from "@kernlet/compiler";
import type { NativeOptions } from "@kernlet/native";
import type { CompiledModel, Model, RuntimeOptions } from "@kernlet/runtime";
import type { GpuOptions } from "@kernlet/webgpu";
import type { ReadOptions } from "../files/source.ts";

/** Where a model can run. */
export type DeviceName = "wasm" | "webgpu" | "native";

/** The options that pick a device. */
export interface DeviceOptions extends GpuOptions {
  /** Where to run the model, or a list of which the first that is available is taken. `"wasm"` by default. */
  readonly device?: DeviceName | readonly DeviceName[];
  /** How `"native"` builds its code, and where it keeps that. */
  readonly native?: NativeOptions;
}

/** A device other than WebAssembly, ready for a model. */
export interface OpenDevice {
  readonly name: DeviceName;
  readonly settings: CompileOptions;
  instantiate(compiled: CompiledModel, options: RuntimeOptions): Promise<Pick<Model, "dispose">>;
}

type Options = DeviceOptions & Pick<ReadOptions, "signal">;

/** @throws `DeviceUnavailable` */
export type Opener = (options: Options) => Promise<Omit<OpenDevice, "name">>;

/** Has `use` make a model on a device that the options ask for. It gets nothing for WebAssembly. */
export type ChooseDevice = <Result>(options: Options, use: (device?: OpenDevice) => Promise<Result>) => Promise<Result>;
