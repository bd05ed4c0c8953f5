/** A camera that is on. */
export interface Camera {
  /** A frame that has not been given before, or nothing once the camera is off. */
  nextFrame(): Promise<ImageBitmap | undefined>;
  /** Releases the camera. */
  stop(): void;
}

/** By the name of the browser's error. */
const REASONS: Readonly<Record<string, string>> = {
  NotAllowedError: "permission was refused. Allow the camera in this site's settings, and try again",
  NotFoundError: "this device has none",
  NotReadableError: "another program may be using it",
};

async function requestStream(): Promise<MediaStream> {
  if (!navigator.mediaDevices) throw new Error("a browser offers it only to pages on HTTPS or localhost");
  return navigator.mediaDevices.getUserMedia({ video: true }).catch((cause: Error) => {
    throw new Error(REASONS[cause.name] ?? cause.message, { cause });
  });
}

/** Asks for the camera. @param onLost Told if it is unplugged, or the permission is withdrawn. */
export async function startCamera(onLost: () => void): Promise<Camera> {
  const stream = await requestStream();
  const video = document.createElement("video");
  Object.assign(video, { srcObject: stream, muted: true, playsInline: true });
  let wake = (): void => {};
  const frameArrival = (): Promise<void> =>
    new Promise((resolve) => {
      wake = resolve;
      video.requestVideoFrameCallback(() => resolve());
    });
  const stop = (): void => {
    for (const track of stream.getTracks()) track.stop();
    video.srcObject = null;
    wake();
  };
  for (const track of stream.getTracks()) track.addEventListener("ended", onLost);
  let arrival = frameArrival();
  await video.play().catch((error) => {
    stop();
    throw error;
  });
  return {
    async nextFrame() {
      await arrival;
      if (!video.srcObject) return undefined;
      // The next one may arrive while the model runs.
      arrival = frameArrival();
      return createImageBitmap(video);
    },
    stop,
  };
}
