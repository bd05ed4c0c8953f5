import type { Tensor } from "@kernlet/tensor-types";
import type {
  DescribedModel,
  FamilyName,
  ImageInput,
  Normalization,
  Pixels,
  TensorInfo,
  TensorMetadata,
} from "kernlet";
import type { InputFile } from "./file.ts";

/** The flags that say how images and sound become inputs. */
export interface InputOptions {
  readonly family?: FamilyName;
  readonly fit?: "stretch" | "letterbox" | "crop";
  readonly range?: readonly number[];
  readonly mean?: readonly number[];
  readonly std?: readonly number[];
  /** The range that an image-to-image model has shown in its own picture. */
  readonly assumed?: Normalization;
  readonly layout?: "nhwc" | "nchw";
  readonly size?: Pick<Pixels, "width" | "height">;
  readonly sampleRate?: number;
  /** Whether sound that outlasts the input is cut into windows, or only its start is used. */
  readonly everyWindow?: boolean;
}

/** An input of a model, with what the metadata says of it. */
export interface Slot {
  readonly model: DescribedModel;
  readonly position: number;
  readonly input: TensorInfo;
  readonly about: TensorMetadata;
}

/** What a file became. */
export interface Prepared {
  /** One tensor, or for long sound one for each window. */
  readonly tensors: readonly Tensor[];
  /** What was done to the file, in words. */
  readonly preprocessing?: string;
  /** What had to be assumed, and the flag that changes it. */
  readonly assumption?: string;
  /** What the input cannot hold of the file. */
  readonly warning?: string;
  readonly photo?: { readonly pixels: Pixels; readonly image: ImageInput };
}

/** Turns a file into an input. */
export type Reader = (file: InputFile, slot: Slot, options: InputOptions) => Promise<Prepared>;
