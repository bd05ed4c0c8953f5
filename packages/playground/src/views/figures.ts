import type { Box } from "kernlet";
import type { Illustration } from "../engine/reports.ts";
import { type Child, element, styled } from "./dom.ts";

/** Each frame of a camera reuses these. */
const [photoCanvas, madeCanvas] = [document.createElement("canvas"), document.createElement("canvas")];

function picture(canvas: HTMLCanvasElement, pixels: ImageData, name: string, ...layers: Child[]): HTMLElement {
  const { width, height } = pixels;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d")?.putImageData(pixels, 0, 0);
  const frame = element("div.picture", canvas, ...layers);
  frame.role = "img";
  frame.ariaLabel = name;
  return styled(frame, { "--aspect": String(width / height) });
}

/** An opening, whose shadow dims the rest of the photo. */
function openingOver(seen: Box, { width, height }: ImageData): HTMLElement {
  const percent = (share: number): string => `${100 * share}%`;
  return styled(element("div.seen"), {
    left: percent(seen.x / width),
    top: percent(seen.y / height),
    width: percent(seen.width / width),
    height: percent(seen.height / height),
  });
}

/** The photo with its answer over it, and any picture that the model made. */
export function figuresOf({ photo, overlay, seen, made }: Illustration): HTMLElement {
  // Kernlet has escaped the labels in it.
  const marks = overlay && new DOMParser().parseFromString(overlay, "image/svg+xml").documentElement;
  const name = overlay ? "The photo, with the answer marked" : "The photo";
  return element(
    "div",
    made &&
      element(
        "figure",
        picture(madeCanvas, made, "The model's picture"),
        element("figcaption", `The model made this picture of ${made.width} × ${made.height} from the photo below.`),
      ),
    element(
      "figure",
      picture(photoCanvas, photo, name, seen && openingOver(seen, photo), marks),
      seen && element("figcaption", "The dimmed parts were cut off, so the model did not see them."),
    ),
  );
}
