/** The order of an image's channels. */
export type ImageFormat = "RGB" | "RGBA" | "BGR" | "RBG";

/** Whether the channels are a tensor's last axis or its second. */
export type ImageTensorLayout = "NHWC" | "NCHW";

/** One number for all channels, or one for each of red, green, blue and alpha. */
type PerChannel = number | readonly number[];

/** How a tensor stands for an image. */
interface ImageOptions {
  /** `"NCHW"` by default. */
  readonly tensorLayout?: ImageTensorLayout;
  /** An element is `(level + bias) / mean`. By default `bias` is 0 and `mean` is 255. */
  readonly norm?: { readonly bias?: PerChannel; readonly mean?: PerChannel };
}

/** The options of `Tensor.fromImage`. */
export interface TensorFromImageDataOptions extends ImageOptions {
  /** `"RGBA"` by default for an image element, and otherwise `"RGB"`. */
  readonly tensorFormat?: ImageFormat;
  /** `"uint8"` is refused. */
  readonly dataType?: "float32" | "uint8";
  /** With `resizedHeight`, it crops or pads an element or `ImageData`. As in ONNX Runtime, nothing is scaled. */
  readonly resizedWidth?: number;
  readonly resizedHeight?: number;
  /** The image's own size counts instead. */
  readonly width?: number;
  readonly height?: number;
}

/** The options of `Tensor.fromImage`. */
export type TensorFromImageElementOptions = TensorFromImageDataOptions;
/** The options of `Tensor.fromImage`. */
export type TensorFromImageBitmapOptions = TensorFromImageDataOptions;
/** The options of `Tensor.fromImage`. */
export type TensorFromUrlOptions = TensorFromImageDataOptions;

/** The options of `toImageData`. */
export interface TensorToImageDataOptions extends ImageOptions {
  /** The tensor's channels, `"RGB"` by default. A level is `(element - bias) * mean`. */
  readonly format?: ImageFormat;
}

/** The options of `toDataURL`. */
export type TensorToDataUrlOptions = TensorToImageDataOptions;
