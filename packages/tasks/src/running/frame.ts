import type { Outputs } from "@kernlet/runtime";
import type { Tensor } from "@kernlet/tensor-types";
import type { DescribedModel } from "../described.ts";
import { sample } from "../image/image-input.ts";
import type { Pixels, Size } from "../image/pixels.ts";
import type { Plan } from "../image/plan.ts";
import { type Drawable, drawableSize, type ImageSource, pixelsInto, pixelsOf } from "../image/sources.ts";
import { recycled } from "../values.ts";
import { Spares } from "./spares.ts";

/** A model on any device or in a worker, or one of its streams with the model's metadata. */
export interface RunnableModel extends DescribedModel {
  run(inputs: never): Promise<Outputs>;
}

/** One image, from which any number of inputs can be made. */
export interface Frame extends Size {
  /** Carries out a plan, and has `use` run a model on the result. */
  withInput<Result>(plan: Plan, use: (input: unknown) => Promise<Result>): Promise<Result>;
  close(): void;
}

const [inputs, copies] = [/* @__PURE__ */ new Spares<Tensor>(), /* @__PURE__ */ new Spares<Uint8Array>()];

function frameOf(pixels: Pixels, close: () => void = () => {}): Frame {
  return {
    width: pixels.width,
    height: pixels.height,
    async withInput(plan, use) {
      const input = sample(plan, pixels, inputs.take(plan.input));
      return use(input).finally(() => inputs.giveBack(plan.input, input));
    },
    close,
  };
}

/** Keeps a drawable on the GPU if all the models are there, and else reads its pixels. Plain ones are ready at once. */
export function openFrame(image: ImageSource, models: readonly RunnableModel[]): Frame | Promise<Frame> {
  const size = drawableSize(image);
  return size ? openDrawable(image as Drawable, size, models) : frameOf(pixelsOf(image));
}

async function openDrawable(image: Drawable, size: Size, models: readonly RunnableModel[]): Promise<Frame> {
  const [owner] = models;
  const [device, ...others] = models.map((model) => Reflect.get(model, "gpuDevice") as GPUDevice | undefined);
  const suitsGpu = models.every((model) => model.inputs[0]?.dtype !== "float64");
  if (device && suitsGpu && others.every((other) => other === device)) {
    const frame = await (await import("./gpu-frame.ts")).openOnGpu(device, owner, image, size);
    if (frame) return frame;
  }
  const data = recycled(Uint8Array, 4 * size.width * size.height, copies.take(owner));
  return frameOf(await pixelsInto(data, image, size), () => copies.giveBack(owner, data));
}
