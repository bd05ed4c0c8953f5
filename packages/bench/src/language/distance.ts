import type { Tensor } from "@kernlet/tensor-types";
import { toFloat32 } from "kernlet";

/** A wrong kernel is far beyond this. Dynamic quantization comes nearest, since one flipped rounding spreads. */
export const MOST_DISTANCE = 0.05;

/** The length of the difference between two results, over that of the second. */
export function distanceOf(got: Tensor, want: Tensor): number {
  const { data } = toFloat32(got);
  let [difference, length] = [0, 0];
  for (const [i, x] of toFloat32(want).data.entries()) {
    difference += (data[i] - x) ** 2;
    length += x ** 2;
  }
  return difference === 0 ? 0 : Math.sqrt(difference / length);
}
