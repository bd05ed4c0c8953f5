import { constant, type Index, type Value } from "@kernlet/kerngen";
import { tensor } from "@kernlet/tensor-types";
import { compare } from "../host/equal-rows.ts";
import { findInTable } from "../host/tables.ts";
import { requireRank, requireSameType, requireShape, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { pin } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { indexOf, parallel } from "../trace/loops.ts";
import { constantOf, deriveConstant, newOperand } from "../trace/operand.ts";

/** The int32 position of each element among a constant list of keys, or else the list's length. NaN equals NaN. */
export const findKeys = defineOpenOperator("findKeys", ["input", "keys:known"], (trace, [input, keys]) => {
  requireType("the input", input, "float32", "float64", "integer", "string");
  requireSameType([input, keys]);
  requireRank("the keys", keys, 1);
  const count = pin(keys.shape[0]);
  const type = { dtype: "int32", shape: input.shape } as const;
  const isText = input.dtype === "string";
  const order = deriveConstant([keys], "order", { dtype: "int32", shape: [count] }, (zeroed, { data }) => {
    const positions = [...data.keys()];
    (zeroed as Int32Array).set(isText ? positions : positions.sort((a, b) => compare(data[a], data[b])));
  });
  if (isText)
    return trace.host(findInTable, [keys, order, input, constantOf(tensor("int32", [], [count]))], null, [type])[0];
  const output = newOperand(type);
  trace.kernel({
    name: "findKeys",
    inputs: [input, keys, order],
    outputs: [output],
    build(k, [source, table, sorted, result]) {
      k.loop(indexOf(countOf(input.shape)), (at) => {
        const wanted = source.load(at);
        const [low, high, found] = [0, count, count].map((first) => k.variable(constant("i32", first)));
        const halve = (): void => {
          const middle = low.get().add(high.get()).shr(1);
          const position = sorted.load(middle);
          const key = table.load(position);
          const isBelow = key.eq(key).and(key.ge(wanted).not());
          found.set(
            key
              .eq(wanted)
              .or(key.ne(key).and(wanted.ne(wanted)))
              .select(position, found.get()),
          );
          low.set(isBelow.select(middle.add(1), low.get()));
          high.set(isBelow.select(high.get(), middle));
        };
        k.while(() => low.get().lt(high.get()), halve);
        result.store(at, found.get());
      });
    },
  });
  return output;
});

/** LIBSVM's rule for when to stop, which models' recorded probabilities depend on. */
const MOST_ROUNDS = 100;
const TOLERANCE = 0.005;

/**
 * The probability of each class, from those in `[rows, classes, classes]` that one class beats another, with zeros on
 * the diagonal. It is the second method of Wu, Lin and Weng, which minimises `p Q p` by rounds over the classes.
 */
export const couplePairs = defineOpenOperator("couplePairs", ["input"], (trace, [input]) => {
  requireType("the input", input, "float32");
  requireRank("the input", input, 3);
  const [rows, count] = [input.shape[0], pin(input.shape[1])];
  requireShape("the input", input, [rows, count, count]);
  const output = newOperand({ dtype: "float32", shape: [rows, count] });
  trace.kernel({
    name: "couplePairs",
    inputs: [input],
    outputs: [output],
    build(k, [pairs, result]) {
      const sumOf = (term: (i: Value) => Value): Value => {
        const sum = k.variable(constant("f32", 0));
        k.loop(count, (i) => sum.set(sum.get().add(term(i))));
        return sum.get();
      };
      parallel(k, rows, (row) => {
        const place = (i: Index): Value => row.mul(count).add(i);
        const beats = (i: Value, j: Value): Value => pairs.load(place(i).mul(count).add(j));
        const p = (i: Value): Value => result.load(place(i));
        const qp = (i: Value): Value =>
          sumOf((j) =>
            beats(j, i).mul(
              beats(j, i)
                .mul(p(i))
                .sub(beats(i, j).mul(p(j))),
            ),
          );
        const pqp = k.variable(constant("f32", 0));
        const round = k.variable(constant("i32", 0));
        const isUnsettled = (): Value => {
          pqp.set(sumOf((i) => p(i).mul(qp(i))));
          const outliers = sumOf((i) =>
            qp(i)
              .sub(pqp.get())
              .abs()
              .ge(TOLERANCE / count)
              .to("f32"),
          );
          return outliers.gt(0).and(round.get().lt(MOST_ROUNDS));
        };
        k.loop(count, (i) => result.store(place(i), constant("f32", 1 / count)));
        k.while(isUnsettled, () => {
          k.loop(count, (i) => {
            const [own, diagonal] = [qp(i), sumOf((j) => beats(j, i).mul(beats(j, i)))];
            const step = pqp.get().sub(own).div(diagonal);
            const total = step.add(1);
            pqp.set(
              pqp
                .get()
                .add(step.mul(step.mul(diagonal).add(own.mul(2))))
                .div(total.mul(total)),
            );
            result.store(place(i), p(i).add(step));
            k.loop(count, (j) => result.store(place(j), p(j).div(total)));
          });
          round.set(round.get().add(1));
        });
      });
    },
  });
  return output;
});
