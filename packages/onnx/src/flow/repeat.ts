// The one kind of loop that Loop, Scan and SequenceMap are written as.
import type { Value } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import { damaged, Unsupported } from "../errors.ts";
import { type Item, isTensor, type Sequence } from "../reading/items.ts";
import type { Carried, GraphWriter } from "../reading/writer.ts";
import { asSequence, asTensor, bundleOf, emptyList, integer, pack, unpack } from "./lists.ts";

/** What one round gives. */
export interface Round {
  /** Whether to go on, as a scalar. Absent if the round has no say. */
  readonly proceeds?: Value;
  /** What the next round takes, and then the tensors that are stacked over all rounds. */
  readonly results: readonly Item[];
}

export interface Repetition {
  /** The most rounds, as an int64 scalar. */
  readonly limit?: Value;
  /** Whether there is a first round, as a scalar. */
  readonly starts?: Value;
  /** Fills what is stacked up to this length with zeros. */
  readonly room?: Value;
  readonly first: readonly Item[];
  /** For each sequence in `first`: the axis along which it is joined in the end, if nothing else is done with it. */
  readonly joinAxes?: readonly (number | undefined)[];
  /** @param proceeds True, but no constant. */
  round(index: Value, items: readonly Item[], proceeds: Value): Round;
}

/** An item inside a loop. */
interface Passenger {
  readonly current: Item;
  /** Takes its next value, and gives what makes its last one once the loop is written. */
  follow(next: Item): () => Item;
}

/** A loop whose body is being written. */
class LoopBody {
  readonly carried: Carried[] = [];
  /** The last value of each carried one. */
  results: readonly Value[] = [];
  readonly index: Value;
  /** Writes the number of rounds, or the most that there can be, where that is known before the first. */
  count?: () => Value;
  /** Gives the number of rounds that there were, where that may be less than `count`. */
  done?: () => Value;
  readonly #w: GraphWriter;

  constructor(w: GraphWriter) {
    this.#w = w;
    this.index = w.parameter("int64");
  }

  carry(first: () => Value, current: Value, next: Value): () => Value {
    const at = this.carried.push({ first, current, next }) - 1;
    return () => this.results[at];
  }

  /** Stacks each round's `item`. Where their number is known, each is written in place. */
  collect(item: Value): () => Value {
    const [w, { count, done }, { dtype }] = [this.#w, this, item];
    const list = w.parameter(dtype);
    if (!count || dtype === "string")
      return this.carry(() => emptyList(w, dtype), list, w.op("appendItem", [list, item]));
    const whole = this.carry(
      () => w.op("reserveList", [count()], {}, dtype),
      list,
      w.op("setItem", [list, this.index, item]),
    );
    return done ? () => w.op("sliceAxes", [whole(), [0], w.op("reshape", [done(), [1]])]) : whole;
  }

  board(first: Item, joinAxis?: number): Passenger {
    if (isTensor(first)) {
      const current = this.#w.parameter(first.dtype);
      return { current, follow: (next) => this.carry(() => first, current, asTensor(next)) };
    }
    if ("sequence" in first) return this.#boardSequence(first, first.head?.joinedAlong ?? joinAxis);
    const inner = first.optional && this.board(first.optional);
    return {
      current: { optional: inner?.current as Value | Sequence | undefined },
      follow: (next) => {
        const held = "optional" in next ? next.optional : next;
        if (Boolean(held) !== Boolean(inner)) throw new Unsupported("an optional that a loop fills or empties");
        const last = held && inner?.follow(held);
        return () => ({ optional: last?.() as Value | Sequence | undefined });
      },
    };
  }

  #boardSequence(first: Sequence, axis?: number): Passenger {
    const w = this.#w;
    const list = w.parameter(first.holds);
    let isRead = false;
    const read = (): Value => {
      isRead = true;
      return list;
    };
    const head = bundleOf(w, read, axis);
    return {
      current: { holds: first.holds, head, sequence: [] },
      follow: (item) => {
        const next = asSequence(item);
        const startsEmpty = !first.head && first.sequence.length === 0;
        const onlyAppends = next.head === head && next.sequence.length === 1 && !isRead;
        const last =
          startsEmpty && onlyAppends && axis === undefined
            ? this.collect(next.sequence[0])
            : this.carry(() => pack(w, first, axis), list, pack(w, next, axis));
        return () => unpack(w, last(), axis);
      },
    };
  }
}

/** Writes a loop. Gives the last value of each item that it carries, and then what it has stacked. */
export function repeat(w: GraphWriter, { limit, starts, room, first, joinAxes = [], round }: Repetition): Item[] {
  const countRounds = (most: Value): Value => {
    const rounds = w.op("maximum", [most, 0]);
    return starts ? w.op("select", [starts, rounds, integer(w, 0)], {}, "int64") : rounds;
  };
  let finish = (_: readonly Value[]): Item[] => [];
  const results = w.loop(
    () => {
      const body = new LoopBody(w);
      const flag = w.parameter("bool");
      const passengers = first.map((item, i) => body.board(item, joinAxes[i]));
      const items = passengers.map(({ current }) => current);
      const { proceeds, results } = round(body.index, items, flag);
      if (results.length < first.length)
        throw damaged(`a loop carries ${first.length} values, and gives ${results.length}`);
      const done = body.carry(() => integer(w, 0), body.index, w.op("add", [body.index, 1]));
      if (limit && !proceeds) body.count = () => room ?? countRounds(limit);
      // Any other limit may be far beyond what the loop reaches, and too much to make room for.
      else if (limit && w.sizes.has(limit)) [body.count, body.done] = [() => limit, done];
      body.carry(() => starts ?? w.constant(tensor("bool", [], [true])), flag, proceeds ?? flag);
      const lasts = results.map((result, i) => passengers[i]?.follow(result) ?? body.collect(asTensor(result)));
      finish = (values) => {
        body.results = values;
        return lasts.map((last) => last());
      };
      return body.carried;
    },
    ([index, flag]) => (limit ? w.op("logicalAnd", [flag, w.op("less", [index, limit], {}, "bool")]) : flag),
  );
  return finish(results);
}
