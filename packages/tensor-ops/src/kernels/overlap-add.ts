import { constant, type Value } from "@kernlet/kerngen";
import { produce } from "../layout/map.ts";
import { leastOf, minus, pin, times } from "../sizes/arithmetic.ts";
import { countOf, denseStrides } from "../sizes/shapes.ts";
import type { Slide } from "../trace/backend.ts";
import { coordinatesOf, indexOf, loopInPieces, offsetOf, parallel } from "../trace/loops.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/**
 * Undoes the sliding of a window: lays patches of `[batches, ...positions, ...taps, channels]` over an image, and adds
 * them where they overlap. The image is the slides' input, and the patches' positions are their output.
 */
export function overlapAdd(trace: Trace, patches: Operand, slides: readonly Slide[], bias?: Operand): Operand {
  const { lanes } = trace.target;
  const channels = pin(patches.shape[patches.shape.length - 1]);
  const image = [patches.shape[0], ...slides.map(({ input }) => input)];
  const strides = denseStrides(patches.shape);
  const width = image[image.length - 1];
  return produce(trace, { dtype: patches.dtype, shape: [...image, channels] }, [countOf(image), channels], {
    name: "overlapAdd",
    inputs: bias ? [patches, bias] : [patches],
    build(k, [source, firsts], sink) {
      /** Visits every patch element that lies over a pixel. */
      const visit = (pixel: readonly Value[], axis: number, offset: Value, body: (offset: Value) => void): void => {
        if (axis === slides.length) {
          body(offset);
          return;
        }
        const { output, taps, stride, dilation, before } = slides[axis];
        const at = pixel[axis].add(indexOf(before));
        const span = (taps - 1) * dilation + 1;
        const over = (position: Value): void => {
          const distance = at.sub(position.mul(stride));
          const here = offset.add(
            offsetOf([position, distance.div(dilation)], [strides[1 + axis], strides[1 + slides.length + axis]]),
          );
          if (dilation === 1) visit(pixel, axis + 1, here, body);
          else k.if(distance.rem(dilation).eq(0), () => visit(pixel, axis + 1, here, body));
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
      parallel(k, countOf(image.slice(0, -1)), (line) => {
        const [batch, ...outer] = coordinatesOf(line, image.slice(0, -1));
        k.loop(indexOf(width), (x) => {
          loopInPieces(k, channels, lanes, (start, count) => {
            const total = k.variable(firsts?.load(start, lanes, { count }) ?? constant(source.element, 0, lanes));
            visit([...outer, x], 0, batch.mul(indexOf(strides[0])).add(start), (offset) => {
              total.set(total.get().add(source.load(offset, lanes, { count })));
            });
            sink(line.mul(indexOf(width)).add(x), start, [total.get()], count);
          });
        });
      });
    },
  });
}
