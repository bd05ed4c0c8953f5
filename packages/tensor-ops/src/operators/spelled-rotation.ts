import { tensor } from "@kernlet/tensor-types";
import { mapViews } from "../layout/copy.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { isFixed, plus, times } from "../sizes/arithmetic.ts";
import { broadcast, equalShapes } from "../sizes/shapes.ts";
import { constantOf, newOperand, type Operand } from "../trace/operand.ts";
import { broadcastView, stridedOf, type View, viewOf } from "../trace/views.ts";
import { add, multiply, negate } from "./arithmetic.ts";
import { concat } from "./joining.ts";

/** Whether `part` is the elements of `whole` from `start` on along the last axis, and `length` of them. */
function isSlice(part: Operand, whole: Operand, start: number, length: number): boolean {
  const [own, all] = [stridedOf(part), stridedOf(whole)];
  const isAlike = own.strides.every((stride, axis) => own.shape[axis] === 1 || stride === all.strides[axis]);
  const isThere = own.source.storage === all.source.storage && own.offset === plus(all.offset, start);
  return isAlike && isThere && all.strides.at(-1) === 1 && equalShapes(own.shape, all.shape.with(-1, length));
}

/**
 * `input * cosines + concat(-second, first) * sines` along the last axis. That is a rotary embedding, and one step,
 * if `first` and `second` are the input's halves.
 */
export const spelledRotation = defineOpenOperator(
  "spelledRotation",
  ["input", "cosines", "first", "second", "sines"],
  (trace, inputs) => {
    const [input, cosines, first, second, sines] = inputs;
    const { shape } = input;
    const size = shape.at(-1) ?? 0;
    const half = isFixed(size) && size % 2 === 0 ? size / 2 : 0;
    const hasHalves = half > 0 && isSlice(first, input, 0, half) && isSlice(second, input, half, half);
    const fits = hasHalves && equalShapes(broadcast(shape, cosines.shape, sines.shape), shape);
    if (!fits || inputs.some(({ dtype }) => dtype !== "float32")) {
      const [turned] = concat.on(trace, [negate.on(trace, second)[0], first], { axis: -1 });
      return add.on(trace, multiply.on(trace, input, cosines)[0], multiply.on(trace, turned, sines)[0])[0];
    }
    const halved = ({ strides, ...view }: View, side = half, start = 0): View => {
      const step = strides[strides.length - 1];
      const offset = plus(view.offset, times(start, step));
      return { ...view, offset, strides: [...strides.slice(0, -1), times(side, step), step] };
    };
    const [x, cos, sin] = [input, cosines, sines].map((own) => broadcastView(own, shape));
    const signs = viewOf(constantOf(tensor("float32", [2], [-1, 1])), [...shape.slice(1).fill(0), 1, 0]);
    const output = newOperand({ dtype: "float32", shape });
    mapViews(
      trace,
      [...shape.slice(0, -1), 2, half],
      [halved(x), halved(x, -half, half), halved(cos), halved(sin), signs],
      halved(viewOf(output)),
      (own, partner, c, s, sign) => own.mulAdd(c, partner.mul(s).mul(sign)),
    );
    return output;
  },
);
