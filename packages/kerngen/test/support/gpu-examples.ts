// Cases for the runners, with what their arrays are `expected` to hold afterwards.
import { constant, defineKernel, vector } from "@kernlet/kerngen";
import { acrossSubgroup, barrier, sharedMemory, subgroup, uniforms, workgroups } from "@kernlet/kerngen/gpu";
import { ARRAYS } from "./interpreter.ts";

const fill = (element, length, item) => ARRAYS[element].from({ length }, (_, i) => item(i));
const sum = (numbers) => numbers.reduce((total, x) => total + x, 0);

/** Sums rows in a tree of barriers. The number of rows comes from a uniform input. */
export function rowSums(rows, length, scale) {
  const kernel = defineKernel("row sums", (k) => {
    const [sizes, x, y] = [uniforms(k, "sizes", "i32"), k.input("x", "f32"), k.output("y", "f32")];
    const partial = sharedMemory(k, "f32", 16);
    workgroups(k, sizes.uniform(5), 16, (row, member) => {
      const total = k.variable(constant("f32", 0));
      k.loop({ from: member, to: length, step: 16 }, (i) => total.set(total.get().add(x.load(row.mul(length).add(i)))));
      partial.store(member, total.get());
      k.loop(sizes.load(0), (level) => {
        const half = constant("i32", 8).shr(level);
        barrier();
        k.if(member.lt(half), () => partial.store(member, partial.load(member).add(partial.load(member.add(half)))));
      });
      k.if(member.eq(0), () => y.store(row, partial.load(0).mul(scale)));
    });
  });
  const [sizes, x] = [Int32Array.of(4, 0, 0, 0, 0, rows), fill("f32", (rows + 2) * length, (i) => (i * 7) % 23)];
  const y = fill("f32", rows + 2, (row) =>
    row < rows ? scale * sum(x.subarray(row * length, (row + 1) * length)) : 0,
  );
  return { kernel, tasks: rows, arrays: [sizes, x, new Float32Array(rows + 2)], expected: [sizes, x, y] };
}

/** Reverses each group's pieces of `lanes` elements by way of shared memory, and adds a uniform table's entries. */
export function reversal(element, lanes) {
  const [groups, size] = [3, 8];
  const span = size * lanes;
  const kernel = defineKernel(`reversal ${element}x${lanes}`, (k) => {
    const [x, table, y] = [k.input("x", element), uniforms(k, "table", element, span), k.output("y", element)];
    const tile = sharedMemory(k, element, span);
    workgroups(k, groups, size, (group, member) => {
      const [own, at] = [member.mul(lanes), group.mul(span).add(member.mul(lanes))];
      tile.store(own, x.load(at, lanes));
      barrier();
      y.store(at, tile.load(own.neg().add(span - lanes), lanes).add(table.load(own, lanes)));
    });
  });
  const [x, table] = [fill(element, groups * span, (i) => 37 * i - 500), fill(element, span, (i) => 3 * i - 20)];
  const source = (i) => i - (i % span) + span - lanes - ((i % span) - (i % lanes)) + (i % lanes);
  const y = fill(element, x.length, (i) => x[source(i)] + table[i % span]);
  return { kernel, arrays: [x, table, new ARRAYS[element](x.length)], expected: [x, table, y] };
}

/** Reduces each group through its subgroups, which gives the same for subgroups of any size. */
export function subgroupReduction(op, element) {
  const [groups, size] = [3, 64];
  const kernel = defineKernel(`subgroup ${op}`, (k) => {
    const [x, y, places] = [k.input("x", element), k.output("y", element), k.output("places", "i32")];
    const partial = sharedMemory(k, element, 2 * size);
    workgroups(k, groups, size, (group, member) => {
      const own = subgroup(k);
      const pair = x.load(group.mul(size).add(member).mul(2), 2);
      // Only the first lane uses the results, and yet all must take part.
      const [both, second] = [acrossSubgroup(op, pair), acrossSubgroup(op, pair.lane(1))];
      k.if(own.member.eq(0), () => partial.store(own.id.mul(2), vector([both.lane(0), second])));
      barrier();
      const total = k.variable(partial.load(0, 2));
      k.loop({ from: 1, to: own.count }, (i) => total.set(total.get()[op](partial.load(i.mul(2), 2))));
      k.if(member.eq(0), () => y.store(group.mul(2), total.get()));
      places.store(group.mul(size).add(own.id.mul(own.size)).add(own.member), 1);
    });
  });
  const x = fill(element, 2 * groups * size, (i) => ((i * i) % 1009) - 400);
  const reduce = (numbers) => (op === "add" ? sum(numbers) : Math[op](...numbers));
  const y = fill(element, 2 * groups, (i) => reduce(x.filter((_, j) => j % 2 === i % 2 && j >> 7 === i >> 1)));
  const places = new Int32Array(groups * size);
  return { kernel, arrays: [x, new ARRAYS[element](y.length), places], expected: [x, y, places.map(() => 1)] };
}

/** The bits of an f16 that is 0 or normal. */
function halfBits(number) {
  const bits = new Uint32Array(Float32Array.of(number).buffer)[0];
  return number === 0 ? 0 : ((bits >>> 16) & 0x8000) | (((bits & 0x7fffffff) >>> 13) - (112 << 10));
}

/** Arithmetic that is exact in f16, on memory of f16 alone, on a uniform, and on words that are read as u16 too. */
export function halves(lanes, factor) {
  const length = 24;
  const kernel = defineKernel(`halves ${lanes}`, (k) => {
    const [x, bias] = [k.input("x", "u16").as("f16"), uniforms(k, "bias", "f16", length)];
    const [y, mixed, whole] = [k.output("y", "f16"), k.output("mixed", "u16"), k.output("whole", "i32")];
    k.parallel(length / lanes, (task) => {
      const at = task.mul(lanes);
      const value = x.load(at, lanes).mulAdd(factor, bias.load(at, lanes));
      const result = value.lt(-3).select(value.abs(), value.min(6.0001));
      y.store(at, result);
      mixed.as("f16").store(at, result.to("f32").mul(2).to("f16"));
      whole.store(at, mixed.as("f16").load(at, lanes).to("i32").add(mixed.load(at, lanes)));
    });
  });
  const result = (i) => [(i - 12) * factor + (i % 3)].map((x) => (x < -3 ? -x : Math.min(x, 6)))[0];
  const bitsOf = (item) => fill("u16", length, (i) => halfBits(item(i)));
  const inputs = [bitsOf((i) => i - 12), bitsOf((i) => i % 3)];
  const whole = fill("i32", length, (i) => Math.trunc(2 * result(i)) + halfBits(2 * result(i)));
  return {
    kernel,
    arrays: [...inputs, new Uint16Array(length), new Uint16Array(length), new Int32Array(length)],
    expected: [...inputs, bitsOf(result), bitsOf((i) => 2 * result(i)), whole],
  };
}
