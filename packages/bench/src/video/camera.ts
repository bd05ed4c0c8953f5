/** The size of a frame. */
export const FRAME = { width: 640, height: 480 };

/** A photo as a camera's frame: in I420, where four pixels share their two colour samples. */
async function frameOf(photo: Uint8Array<ArrayBuffer>): Promise<VideoFrame> {
  const { width, height } = FRAME;
  const bitmap = await createImageBitmap(new Blob([photo]));
  const context = new OffscreenCanvas(width, height).getContext("2d") as OffscreenCanvasRenderingContext2D;
  context.drawImage(bitmap, 0, 0, width, (width * bitmap.height) / bitmap.width);
  const { data: rgba } = context.getImageData(0, 0, width, height);
  const planes = new Uint8ClampedArray(1.5 * width * height);
  for (let at = 0; at < width * height; at++) {
    const [red, green, blue] = rgba.subarray(4 * at, 4 * at + 3);
    const luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    const shared = width * height + (Math.floor(at / width) >> 1) * (width / 2) + ((at % width) >> 1);
    planes[at] = 16 + (219 / 255) * luma;
    planes[shared] = 128 + ((224 / 255) * (blue - luma)) / 1.772;
    planes[shared + (width * height) / 4] = 128 + ((224 / 255) * (red - luma)) / 1.402;
  }
  const colorSpace = { matrix: "smpte170m", primaries: "bt709", transfer: "iec61966-2-1", fullRange: false } as const;
  return new VideoFrame(planes, { format: "I420", codedWidth: width, codedHeight: height, timestamp: 0, colorSpace });
}

/** A `<video>` that shows a photo as it would a camera's stream. */
export async function videoOf(photo: Uint8Array<ArrayBuffer>): Promise<HTMLVideoElement> {
  // Only Chromium has this.
  const Generator = Reflect.get(globalThis, "MediaStreamTrackGenerator");
  const track: MediaStreamTrack & { writable: WritableStream<VideoFrame> } = new Generator({ kind: "video" });
  const video = Object.assign(document.createElement("video"), { muted: true, srcObject: new MediaStream([track]) });
  const playing = video.play();
  await track.writable.getWriter().write(await frameOf(photo));
  await playing;
  return video;
}
