// What a browser can draw, as images.
import { invalid } from "../errors.ts";
import { checkPixels, checkSize, type Pixels, type Size } from "./pixels.ts";

/** A `<video>`, an `<img>`, a `VideoFrame`, a canvas of either kind, or an `ImageBitmap`. */
export type Drawable =
  | { readonly videoWidth: number; readonly videoHeight: number }
  | { readonly naturalWidth: number; readonly naturalHeight: number }
  | { readonly displayWidth: number; readonly displayHeight: number }
  | (Size & ({ getContext(...args: never[]): unknown } | { close(): void }));

/** Anything that is taken as an image. */
export type ImageSource = Pixels | Drawable;

/** The members of all kinds, of which each has some. */
type Any = Partial<Record<"data" | "getContext" | "close", unknown>> &
  Partial<Record<`${"video" | "natural" | "display"}${"Width" | "Height"}` | keyof Size, number>>;

/** The size of an image that is no plain pixels. */
export function drawableSize(source: ImageSource): Size | undefined {
  const own = (source ?? {}) as Any;
  if (own.data) return undefined;
  const hasPlainSize = own.getContext ?? own.close;
  const width = own.videoWidth ?? own.naturalWidth ?? own.displayWidth ?? (hasPlainSize ? own.width : undefined);
  const height = own.videoHeight ?? own.naturalHeight ?? own.displayHeight ?? own.height;
  if (width === undefined || height === undefined) return undefined;
  if (width === 0) throw invalid("the image is empty: it has not loaded yet, or has been closed");
  checkSize("an image", { width, height });
  return { width, height };
}

/** Says why a browser will not give an image's pixels. */
function unreadable(cause: unknown): Error {
  const remedy =
    (cause as Error)?.name === "SecurityError" ? ". One from another origin needs crossOrigin and CORS" : "";
  return invalid(`cannot read the image: ${(cause as Error)?.message}${remedy}`, cause);
}

let context: OffscreenCanvasRenderingContext2D | undefined;

/** The pixels of any image, at once. */
export function pixelsOf(source: ImageSource): Pixels {
  const size = drawableSize(source);
  if (!size) {
    checkPixels(source as Pixels);
    return source as Pixels;
  }
  const { width, height } = size;
  try {
    if (context?.canvas.width !== width || context.canvas.height !== height) {
      context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true }) ?? undefined;
    }
    const own = context as OffscreenCanvasRenderingContext2D;
    own.globalCompositeOperation = "copy";
    own.drawImage(source as CanvasImageSource, 0, 0, width, height);
    return own.getImageData(0, 0, width, height);
  } catch (error) {
    // An image from another origin taints the canvas for good.
    context = undefined;
    throw unreadable(error);
  }
}

/** Whether a frame's stored pixels, once converted to RGBA, are what it shows. */
function isPlain(frame: VideoFrame, { width, height }: Size): boolean {
  const { visibleRect: stored, rotation, flip } = frame as VideoFrame & { rotation?: number; flip?: boolean };
  const fits = stored?.width === width && stored.height === height && !rotation && !flip;
  // A browser that cannot convert ignores the format, and would give its own order of channels.
  let hasAsked = false;
  frame.allocationSize({
    get format(): VideoPixelFormat {
      hasAsked = true;
      return "RGBA";
    },
  });
  return fits && hasAsked;
}

/** The pixels of a drawable in a given array, where the browser can put them there. A canvas always makes a new one. */
export async function pixelsInto(data: Uint8Array, source: Drawable, size: Size): Promise<Pixels> {
  let frame: VideoFrame | undefined;
  try {
    frame = new VideoFrame(source as CanvasImageSource, { timestamp: 0 });
    if (!isPlain(frame, size)) return pixelsOf(source);
    await frame.copyTo(data, { format: "RGBA" });
    return { ...size, data };
  } catch {
    return pixelsOf(source);
  } finally {
    frame?.close();
  }
}
