const LONGEST_SIDE = 2048;

/** Decodes a photo upright, and shrinks one that is larger than a screen can show. */
export async function decodePhoto(file: Blob): Promise<ImageBitmap> {
  const whole = await createImageBitmap(file).catch((cause) => {
    throw new Error("this browser cannot read it as an image", { cause });
  });
  const scale = LONGEST_SIDE / Math.max(whole.width, whole.height);
  if (scale >= 1) return whole;
  const [resizeWidth, resizeHeight] = [whole.width, whole.height].map((side) => Math.max(1, Math.round(side * scale)));
  return createImageBitmap(whole, { resizeWidth, resizeHeight, resizeQuality: "high" }).finally(() => whole.close());
}
