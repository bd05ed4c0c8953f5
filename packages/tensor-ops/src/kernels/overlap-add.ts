import { constant, type Value } from "@kernlet/kerngen";
import { elementCount, stridesOf } from "@kernlet/tensor-types";
import type { Slide } from "../layout/geometry.ts";
import { produce } from "../layout/map.ts";
import { coordinatesOf, loopInPieces } from "../trace/emit.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/**
 * Undoes the sliding of a window: lays patches of `[batches, ...positions, ...taps, channels]` over an image, and adds
 * them where they overlap. The image is the slides' input, and the patches' positions are their output.
 */
export function overlapAdd(trace: Trace, patches: Operand, slides: readonly Slide[], bias?: Operand): Operand {
  const { lanes } = trace.target;
  const channels = patches.shape.at(-1) as number;
  const image = [patches.shape[0], ...slides.map(({ input }) => input)];
  const strides = stridesOf(patches.shape);
  const width = image.at(-1) as number;
  return produce(trace, { dtype: patches.dtype, shape: [...image, channels] }, [elementCount(image), channels], {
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
        const at = pixel[axis].add(before);
        const span = (taps - 1) * dilation + 1;
        const over = (position: Value): void => {
          const distance = at.sub(position.mul(stride));
          const here = offset
            .add(position.mul(strides[1 + axis]))
            .add(distance.div(dilation).mul(strides[1 + slides.length + axis]));
          if (dilation === 1) visit(pixel, axis + 1, here, body);
          else k.if(distance.rem(dilation).eq(0), () => visit(pixel, axis + 1, here, body));
        };
        const tilesExactly = span === stride && before === 0 && slides[axis].input <= output * stride;
        if (tilesExactly) over(at.div(stride));
        else
          k.loop(
            {
              from: at
                .add(stride - span)
                .max(0)
                .div(stride),
              to: at.div(stride).add(1).min(output),
            },
            over,
          );
      };
      k.parallel(elementCount(image.slice(0, -1)), (line) => {
        const [batch, ...outer] = coordinatesOf(line, image.slice(0, -1));
        k.loop(width, (x) => {
          loopInPieces(k, channels, lanes, (start, count) => {
            const total = k.variable(firsts?.load(start, lanes, { count }) ?? constant(source.element, 0, lanes));
            visit([...outer, x], 0, batch.mul(strides[0]).add(start), (offset) => {
              total.set(total.get().add(source.load(offset, lanes, { count })));
            });
            sink(line.mul(width).add(x), start, [total.get()], count);
          });
        });
      });
    },
  });
}
