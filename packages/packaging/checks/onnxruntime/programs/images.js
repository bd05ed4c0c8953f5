// What only a page can do: tensors from images and back, and a session in a worker.
import { env, InferenceSession, Tensor } from "onnxruntime-web/all";

const pixels = new ImageData(Uint8ClampedArray.of(255, 0, 51, 255, 0, 102, 255, 255), 2, 1);
const planes = await Tensor.fromImage(pixels);
const url = planes.toDataURL();
const element = Object.assign(new Image(), { src: url });
await element.decode();
const others = [url, element, await createImageBitmap(pixels)].map((image) => Tensor.fromImage(image, {}));

env.wasm.proxy = true;
const { y } = await (await InferenceSession.create("/negate.onnx")).run({ x: planes });

export const results = {
  levels: [planes, ...(await Promise.all(others)), y].map(({ data }) =>
    Array.from(data, (value) => Math.round(255 * value)),
  ),
  pixels: [...planes.toImageData().data],
};
