// Ordinary kernels, each with the result that plain JavaScript gives. All of their float arithmetic is exact.
import { constant, defineKernel } from "@kernlet/kerngen";

const fill = (Type, length, item) => Type.from({ length }, (_, i) => item(i));
const quarter = (i) => (((i * 37) % 41) - 20) / 4;

/** 70 rows are more than one workgroup, and 19 columns end in a partial vector. */
function elementWise(lanes) {
  const [rows, columns] = [70, 19];
  const kernel = defineKernel("scale and clamp", (k) => {
    const [x, bias, y] = [k.input("x", "f32"), k.input("bias", "f32"), k.output("y", "f32")];
    k.parallel(rows, (row) => {
      const step = (column, count) => {
        const at = row.mul(columns).add(column);
        // Far beyond the end, which must do no harm.
        if (lanes > 1) x.prefetch(at.add(2 ** 24));
        const scaled = x.load(at, lanes, { count }).mulAdd(1.5, bias.load(column, lanes, { count }));
        y.store(at, scaled.max(-1).min(6), { count });
      };
      const rest = columns % lanes;
      k.loop({ to: columns - rest, step: lanes }, (column) => step(column, lanes));
      if (rest > 0) step(columns - rest, rest);
    });
  });
  const [x, bias] = [fill(Float32Array, rows * columns, quarter), fill(Float32Array, columns, (i) => i / 8)];
  const y = x.map((value, i) => Math.min(Math.max(value * 1.5 + bias[i % columns], -1), 6));
  return { kernel, arrays: [x, bias, new Float32Array(y.length)], expected: [x, bias, y] };
}

function reduce(lanes) {
  const [rows, columns] = [5, 48];
  const kernel = defineKernel("sum", (k) => {
    const [x, sums] = [k.input("x", "i8"), k.output("sums", "i32")];
    k.parallel(rows, (row) => {
      const sum = k.variable(constant("i32", 0, lanes));
      k.loop({ to: columns, step: lanes }, (i) => sum.set(sum.get().add(x.load(row.mul(columns).add(i), lanes))));
      const parts = sum.get();
      sums.store(
        row,
        fill(Array, lanes, (lane) => parts.lane(lane)).reduce((a, b) => a.add(b)),
      );
    });
  });
  const x = fill(Int8Array, rows * columns, (i) => i * i * 7);
  const sums = fill(Int32Array, rows, (row) => x.subarray(row * columns, (row + 1) * columns).reduce((a, b) => a + b));
  return { kernel, arrays: [x, new Int32Array(rows)], expected: [x, sums] };
}

/** Each task copies a panel of `b` to scratch, and goes down it in tiles of three rows by two vectors. */
function matrixMultiply(lanes) {
  const [rows, depth, columns, tileRows, tileColumns] = [6, 11, 32, 3, 2 * lanes];
  const kernel = defineKernel("matmul", (k) => {
    const [a, b, c] = [k.input("a", "f32"), k.input("b", "f32"), k.output("c", "f32")];
    const panel = k.scratch("f32", depth * tileColumns);
    k.parallel(columns / tileColumns, (task) => {
      const left = task.mul(tileColumns);
      k.loop(depth, (i) => {
        const halves = [0, lanes].map((at) => b.load(i.mul(columns).add(left).add(at), lanes));
        panel.store(i.mul(tileColumns), halves);
      });
      k.loop({ to: rows, step: tileRows }, (top) => {
        const sums = fill(Array, tileRows, () => [0, 1].map(() => k.variable(constant("f32", 0, lanes))));
        k.loop(depth, (i) => {
          const factors = [0, lanes].map((at) => panel.load(i.mul(tileColumns).add(at), lanes));
          for (const [row, pair] of sums.entries()) {
            const x = a.load(top.add(row).mul(depth).add(i));
            for (const [j, sum] of pair.entries()) sum.set(factors[j].mulAdd(x, sum.get()));
          }
        });
        for (const [row, pair] of sums.entries()) {
          c.store(
            top.add(row).mul(columns).add(left),
            pair.map((sum) => sum.get()),
          );
        }
      });
    });
  });
  const [a, b] = [
    fill(Float32Array, rows * depth, quarter),
    fill(Float32Array, depth * columns, (i) => quarter(i + 3)),
  ];
  const product = (at, i) => a[Math.floor(at / columns) * depth + i] * b[i * columns + (at % columns)];
  const c = fill(Float32Array, rows * columns, (at) =>
    fill(Array, depth, (i) => product(at, i)).reduce((x, y) => x + y, 0),
  );
  return { kernel, arrays: [a, b, new Float32Array(c.length)], expected: [a, b, c] };
}

/** A binary search for each query. Neighbouring tasks write neighbouring bytes of `hits`. */
function tableLookup() {
  const [size, count] = [37, 150];
  const kernel = defineKernel("lookup", (k) => {
    const [queries, keys, table] = [k.input("queries", "i32"), k.input("keys", "i32"), k.input("table", "f32")];
    const [found, hits] = [k.output("found", "f32"), k.output("hits", "bool")];
    k.parallel(count, (i) => {
      const query = queries.load(i);
      const [low, high] = [k.variable(constant("i32", 0)), k.variable(constant("i32", size - 1))];
      k.while(
        () => low.get().lt(high.get()),
        () => {
          const middle = low.get().add(high.get()).shr(1);
          k.if(
            keys.load(middle).lt(query),
            () => low.set(middle.add(1)),
            () => high.set(middle),
          );
        },
      );
      const hit = keys.load(low.get()).eq(query);
      found.store(i, hit.select(table.load(low.get()), 0));
      hits.store(i, hit);
    });
  });
  const inputs = [
    fill(Int32Array, count, (i) => i - 60),
    fill(Int32Array, size, (i) => 3 * i - 50),
    fill(Float32Array, size, quarter),
  ];
  const [queries, keys, table] = inputs;
  const found = fill(Float32Array, count, (i) => table[keys.indexOf(queries[i])] ?? 0);
  const hits = fill(Uint8Array, count, (i) => keys.includes(queries[i]));
  return {
    kernel,
    arrays: [...inputs, new Float32Array(count), new Uint8Array(count).fill(7)],
    expected: [...inputs, found, hits],
  };
}

export function examples(lanes) {
  return [elementWise(lanes), reduce(lanes), matrixMultiply(lanes), tableLookup()];
}

/** `addDot` in its three forms, on every pair of extreme operands and on sums that wrap. */
export function dotProducts(lanes, options = {}) {
  const forms = [
    ["i16", Int16Array, "i16", Int16Array],
    ["i8", Int8Array, "i8", Int8Array],
    ["u8", Uint8Array, "i8", Int8Array],
  ];
  return forms.map(([left, Left, right, Right]) => {
    const [length, group] = [64, 4 / Left.BYTES_PER_ELEMENT];
    const kernel = defineKernel(`dot ${left}x${lanes * group}`, (k) => {
      const [a, b, sums] = [k.input("a", left), k.input("b", right), k.output("sums", "i32")];
      k.loop({ to: length, step: lanes }, (i) => {
        const factor = (buffer) => buffer.load(i.mul(group), lanes * group, { as: buffer.element });
        sums.store(i, sums.load(i, lanes).addDot(factor(a), factor(b), options));
      });
    });
    const top = 2 ** (8 * Left.BYTES_PER_ELEMENT - 1);
    const edges = [top, top - 1, -1, 0, 1];
    const a = fill(Left, length * group, (i) => (i < 25 * group ? edges[Math.floor(i / group) % 5] : i * i * 7919));
    const b = fill(Right, length * group, (i) => (i < 25 * group ? edges[Math.floor(i / group / 5)] : i * 104729));
    const sums = fill(Int32Array, length, (i) => [2 ** 31 - 1, -(2 ** 31), i][i % 3]);
    const result = sums.map((sum, i) =>
      a.reduce((total, x, j) => (Math.floor(j / group) === i ? total + x * b[j] : total), sum),
    );
    return { kernel, arrays: [a, b, sums], expected: [a, b, result] };
  });
}

/** Floats at and beyond the ends of the 32-bit integers. */
export function saturation(lanes) {
  const x = Float32Array.of(-3e38, -(2 ** 31), 128 - 2 ** 31, -1.5, 2 ** 31 - 128, 2 ** 31, 2 ** 32 - 256, 2 ** 32);
  const kernel = defineKernel("saturate", (k) => {
    const [input, ...outputs] = [k.input("x", "f32"), k.output("signed", "i32"), k.output("unsigned", "u32")];
    k.loop({ to: x.length, step: lanes }, (i) => {
      for (const output of outputs) output.store(i, input.load(i, lanes).to(output.element));
    });
  });
  const signed = Int32Array.from(x, (value) => Math.min(Math.max(value, -(2 ** 31)), 2 ** 31 - 1));
  const unsigned = Uint32Array.from(x, (value) => Math.min(Math.max(value, 0), 2 ** 32 - 1));
  return { kernel, arrays: [x, new Int32Array(8), new Uint32Array(8)], expected: [x, signed, unsigned] };
}

/** Names that are keywords, clash with each other or try to end the identifier, and things that are never used. */
export function awkwardNames() {
  const names = ["int", "a b", "a_b", "a_b_2", "", "*/ é\n#error $& @"];
  const kernel = defineKernel("$` main(); /*", (k) => {
    const inputs = names.map((name) => k.input(name, "i32"));
    // Enough counters for a numbered name to meet a type's, such as i32.
    for (let i = 0; i < 40; i++) k.loop(2, () => {});
    k.input("unused", "f32");
    k.scratch("u8", 0);
    k.variable(constant("f32", 3.4028234663852886e38)).set(Infinity);
    k.output("int", "i32").store(
      0,
      inputs.map((input) => input.load(0)),
    );
  });
  const inputs = [...names.map((_, i) => Int32Array.of(i + 1)), new Float32Array(1)];
  return { kernel, arrays: [...inputs, new Int32Array(6)], expected: [...inputs, Int32Array.of(1, 2, 3, 4, 5, 6)] };
}

/** The rows and columns come in a parameter. More tasks are launched than there are rows, and those must do nothing. */
export function openSizes() {
  const kernel = defineKernel("open sizes", (k) => {
    const [sizes, y] = [k.input("sizes", "i32"), k.output("y", "i32")];
    k.parallel(sizes.uniform(0).add(1), (row) =>
      k.loop(sizes.uniform(1), (column) => y.store(row.mul(sizes.uniform(1)).add(column), row.add(sizes.uniform(2)))),
    );
  });
  return [70, 1, 0].map((rows) => {
    const sizes = Int32Array.of(rows - 1, 3, 10);
    const y = fill(Int32Array, 240, (i) => (i < 3 * rows ? Math.floor(i / 3) + 10 : 0));
    return { kernel, tasks: 80, arrays: [sizes, new Int32Array(240)], expected: [sizes, y] };
  });
}
