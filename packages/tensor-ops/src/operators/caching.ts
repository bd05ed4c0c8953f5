import { extendCache } from "../kernels/cache.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { isFixed, plus } from "../sizes/arithmetic.ts";
import { equalShapes } from "../sizes/shapes.ts";
import { concat } from "./joining.ts";

/** Joins two tensors along an axis. A cache of keys or values can then be appended to where it lies. */
export const appendToCache = defineOpenOperator(
  "appendToCache",
  ["past", "added"],
  (trace, [past, added], { axis }: { readonly axis: number }) => {
    const { shape } = past;
    const isCache = shape.length === 4 && added.shape.length === 4 && (axis === 2 || axis === -2) && isFixed(shape[3]);
    const fits = isCache && equalShapes(shape, added.shape.with(2, shape[2]));
    if (!fits || past.dtype !== "float32" || added.dtype !== "float32")
      return concat.on(trace, [past, added], { axis })[0];
    return extendCache(trace, past, added, plus(shape[2], added.shape[2]));
  },
  { options: ["axis"] },
);
