import { constant, type Value } from "@kernlet/kerngen";
import { produce } from "../layout/map.ts";
import { leastOf, minus, pin, times } from "../sizes/arithmetic.ts";
import { countOf, denseStrides } from "../sizes/shapes.ts";
import type { Slide } from "../trace/backend.ts";
import { coordinatesOf, indexOf, parallelRows } from "../trace/loops.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/**
 * Undoes the sliding of a window: lays patches of `[batches, ...positions, ...taps, channels]` over an image, and adds
 * them where they overlap. The image is the slides' input, and the patches' positions are their output.
 * @param window Of `[...taps, channels]`. With it, the patches have no taps: each is one pixel times the window.
 */
export function overlapAdd(
  trace: Trace,
  patches: Operand,
  slides: readonly Slide[],
  bias?: Operand,
  window?: Operand,
): Operand {
  const { lanes } = trace.target;
  const channels = pin(patches.shape[patches.shape.length - 1]);
  const image = [patches.shape[0], ...slides.map(({ input }) => input)];
  const strides = denseStrides(patches.shape);
  const tapStrides = denseStrides([...slides.map(({ taps }) => taps), channels]);
  const [lines, width] = trace.target.isGpu ? [image, 1] : [image.slice(0, -1), image[image.length - 1]];
  return produce(trace, { dtype: patches.dtype, shape: [...image, channels] }, [countOf(image), channels], {
    name: "overlapAdd",
    inputs: [patches, window, bias].filter((input) => input !== undefined),
    build(k, [source, ...others], sink) {
      const [weights, firsts] = window ? others : [undefined, ...others];
      /** Visits every patch element that lies over a pixel. */
      const visit = (
        pixel: readonly Value[],
        axis: number,
        patch: Value,
        tap: Value,
        body: (patch: Value, tap: Value) => void,
      ): void => {
        if (axis === slides.length) {
          body(patch, tap);
          return;
        }
        const { output, taps, stride, dilation, before } = slides[axis];
        const at = pixel[axis].add(indexOf(before));
        const span = (taps - 1) * dilation + 1;
        const over = (position: Value): void => {
          const distance = at.sub(position.mul(stride));
          const here = patch.add(position.mul(indexOf(strides[1 + axis])));
          const next = (): void =>
            visit(pixel, axis + 1, here, tap.add(distance.div(dilation).mul(pin(tapStrides[axis]))), body);
          if (dilation === 1) next();
          else k.if(distance.rem(dilation).eq(0), next);
        };
        const tilesExactly =
          span === stride && before === 0 && leastOf(minus(times(output, stride), slides[axis].input)) >= 0;
        if (tilesExactly) over(at.div(stride));
        else
          k.loop(
            {
              from: at
                .add(stride - span)
                .max(0)
                .div(stride),
              to: at.div(stride).add(1).min(indexOf(output)),
            },
            over,
          );
      };
      parallelRows(k, trace.target, countOf(lines), channels, (line, inPieces) => {
        const [batch, ...outer] = coordinatesOf(line, lines);
        k.loop(indexOf(width), (x) => {
          inPieces(lanes, (start, count) => {
            const total = k.variable(firsts?.load(start, lanes, { count }) ?? constant(source.element, 0, lanes));
            visit([...outer, x], 0, batch.mul(indexOf(strides[0])), start, (patch, tap) => {
              const value = source.load(patch.add(weights ? start : tap), lanes, { count });
              total.set(
                weights ? value.mulAdd(weights.load(tap, lanes, { count }), total.get()) : total.get().add(value),
              );
            });
            sink(line.mul(indexOf(width)).add(x), start, [total.get()], count);
          });
        });
      });
    },
  });
}
