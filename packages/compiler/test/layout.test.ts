import fc from "fast-check";
import { expect, test } from "vitest";
import { expectClose, GraphBuilder, kernelsOf, random, run } from "./build-graph.ts";

const FLOAT = "float32";

function convolve(g, x, channels, outputs = channels) {
  const filter = g.constant(random(FLOAT, [outputs, channels, 1, 1], 1));
  return g.op("convolution", [x, filter], { channelsFirst: true });
}

function regroup(g, x, split, order, joined) {
  return g.op("reshape", [g.op("transpose", [g.op("reshape", [x, g.ints(split)]), g.ints(order)]), g.ints(joined)]);
}

/** Each makes a tensor of rank 4 from one of that rank, its shape and an axis. */
const STEPS = {
  convolve: (g, x, [, c]) => convolve(g, x, c, 4),
  transpose: (g, x, _, axis) => g.op("transpose", [x, g.ints([0, 1, 2, 3].with(axis, 3).with(3, axis))]),
  scale: (g, x, shape, axis) => g.op("multiply", [x, g.constant(random(FLOAT, shape.slice(axis).fill(1, 1), 2))]),
  addWhole: (g, x, shape) => g.op("add", [g.constant(random(FLOAT, shape, 3)), x]),
  centre: (g, x, _, axis) => g.op("subtract", [x, g.op("mean", [x, g.ints([axis, 3])], { keepDims: true })]),
  largest: (g, x, _, axis) => g.op("reduceMax", [x, g.ints(axis)], { keepDims: true }),
  softmax: (g, x, _, axis) => g.op("softmax", [x], { axis }),
  concat: (g, x, shape, axis) =>
    g.op("concat", [g.constant(random(FLOAT, shape.with(axis, 1), 4)), x, g.op("tanh", [x])], { axis }),
  pad: (g, x, _, axis) => g.op("pad", [x, g.ints(new Array(8).fill(0).with(2 * axis, 1))]),
  everyOther: (g, x, _, axis) => g.op("sliceAxes", [x, g.ints([-1]), g.ints([-99]), g.ints([axis]), g.ints([-2])]),
  last: (g, x, _, axis) => g.op("gather", [x, g.ints([-1])], { axis, fromEnd: true }),
  shuffle: (g, x, [n, c, h, w]) => regroup(g, x, [n, c % 2 ? 1 : 2, -1, h, w], [0, 2, 1, 3, 4], [n, c, h, w]),
  widen: (g, x, [n, c, h, w], axis) => {
    const by = c % 2 ? 1 : 2;
    const [split, order] =
      axis % 2
        ? [
            [by, -1],
            [0, 2, 3, 4, 1],
          ]
        : [
            [-1, by],
            [0, 1, 3, 4, 2],
          ];
    return regroup(g, x, [n, ...split, h, w], order, [n, -1, h, w * by]);
  },
  merge: (g, x, shape, axis) => g.op("reshape", [x, g.ints(shape.with(axis, 1).with((axis + 1) % 4, -1))]),
};

test("a chain gives what its operators give one by one, in whatever order its tensors lie", () => {
  const steps = fc.array(fc.tuple(fc.constantFrom(...Object.keys(STEPS)), fc.nat(3)), { minLength: 2, maxLength: 6 });
  const shapes = fc.array(fc.integer({ min: 1, max: 6 }), { minLength: 4, maxLength: 4 });
  const property = fc.property(steps, shapes, (chain, shape) => {
    const whole = new GraphBuilder();
    const input = random(FLOAT, shape, 0);
    let [value, wanted] = [whole.input({ dtype: FLOAT, shape }), input];
    for (const [name, axis] of [["convolve", 0], ...chain]) {
      const g = new GraphBuilder();
      value = STEPS[name](whole, value, wanted.shape, axis);
      const alone = STEPS[name](g, g.input({ dtype: FLOAT, shape: wanted.shape }), wanted.shape, axis);
      [wanted] = run(g.graph([alone]), [wanted]);
    }
    expectClose(run(whole.graph([value]), [input])[0], wanted);
  });
  fc.assert(property, { numRuns: Number(process.env.RUNS ?? 60) });
});

test("between convolutions with their channels first, nothing is transposed", () => {
  const chain = (g, x, axis, channelsFirst) => {
    const layer = (input, channels) => {
      const filter = random(FLOAT, [8, 1, 1, 1].with(axis, channels), 1);
      return g.op("convolution", [input, g.constant(filter)], { channelsFirst });
    };
    const image = g.op("relu", [layer(x, 1)]);
    const gate = g.op("mean", [image, g.ints(channelsFirst ? [2, 3] : [1, 2])], { keepDims: true });
    const both = g.op("concat", [g.op("multiply", [image, gate]), layer(image, 8)], { axis });
    const padded = g.op("pad", [both, g.ints([0, 0, 0, 0, 0, 0, 0, 0].with(4, 1))]);
    return g.op("sum", [layer(g.op("softmax", [padded], { axis }), 16), g.ints(axis)]);
  };
  const [first, last] = [1, 3].map((axis) => {
    const g = new GraphBuilder();
    const x = g.input({ dtype: FLOAT, shape: axis === 1 ? [1, 1, 6, 6] : [1, 6, 6, 1] });
    return kernelsOf(g.graph([chain(g, x, axis, axis === 1)]));
  });
  expect(first).toEqual(last);
});
