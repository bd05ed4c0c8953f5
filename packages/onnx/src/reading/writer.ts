import {
  type Attributes,
  GraphBuilder,
  generatorVariable,
  graphLimits,
  type Seeds,
  type Subgraph,
  type Value,
  type Variable,
} from "@kernlet/graph";
import { type DataType, type Tensor, type TensorType, tensor, typeOf } from "@kernlet/tensor-types";
import { damaged, overLimit } from "../errors.ts";

/**
 * What a node may take as an input: a value, a number that takes the type of the first value beside it, a list of
 * whole numbers, or nothing.
 */
export type Argument = Value | number | readonly number[] | undefined;

/** The type of a result. Shapes are left to the compiler. */
export type ResultType = DataType | Omit<TensorType, "shape">;

/** The operators whose result is some of their first input's elements. */
const PICKS = ["cast", "gather", "removeAxes", "reshape", "sliceAxes"];

/** A subgraph that is being written. */
class Frame {
  readonly builder = new GraphBuilder();
  /** The values of enclosing subgraphs that it reads. */
  readonly captured: Value[] = [];
  readonly #indices = new Map<Value, number>();

  add(value: Value): number {
    const index = this.builder.value(value);
    this.#indices.set(value, index);
    return index;
  }

  indexOf(value: Value): number {
    const index = this.#indices.get(value);
    if (index === undefined && !value.read) this.captured.push(value);
    return index ?? this.add(value);
  }

  finish(inputs: readonly Value[], outputs: readonly Value[]): Subgraph {
    for (const value of inputs) this.builder.inputs.push(this.#indices.get(value) ?? this.add(value));
    return this.builder.subgraph(outputs.map((value) => this.indexOf(value)));
  }
}

/** A value that goes round a loop. */
export interface Carried {
  /** Writes what it is at first, outside the loop. */
  first(): Value;
  /** One of the body's parameters. */
  readonly current: Value;
  readonly next: Value;
}

interface Body {
  readonly frame: Frame;
  readonly results: readonly Value[];
}

function isValue(argument: Argument): argument is Value {
  return typeof argument === "object" && !Array.isArray(argument);
}

/** Files write the ends of int64 for "as far as it goes", and those are no exact doubles. */
function toSafe(integer: number): number {
  return Math.min(Math.max(integer, Number.MIN_SAFE_INTEGER), Number.MAX_SAFE_INTEGER);
}

/**
 * Writes a graph in which values are objects. A subgraph may read any value of those around it, which then becomes one
 * of its arguments. Only a constant's or a model input's `shape` means anything.
 */
export class GraphWriter {
  /** What the nodes and the values that are added next are called. */
  label = "";
  name = "";
  /** The state of the random operators. */
  readonly variables: Variable[] = [];
  seeds: Seeds = {};
  /** The values that are known to hold sizes of tensors. */
  readonly sizes = new WeakSet<Value>();
  #frame = new Frame();
  #nodeCount = 0;
  readonly #callees: Subgraph[] = [];

  constant(data: Tensor): Value {
    return { name: this.name, ...typeOf(data), read: () => data };
  }

  /** The handle of a new generator, for an operator to which the file gives this seed and stream, or none. */
  generator(own?: readonly [bigint, bigint]): Value {
    const variable = generatorVariable(this.seeds, this.variables.length, own);
    this.variables.push(variable);
    return this.constant(tensor("string", [], [variable.name]));
  }

  /** Counts work toward the limit on nodes. Each use of a sequence counts for all of its tensors. */
  spend(nodes: number): void {
    this.#nodeCount += nodes;
    if (this.#nodeCount > graphLimits.nodes) throw overLimit("the number of nodes", graphLimits.nodes);
  }

  /** Adds a node with results of these types, or that writes these values. */
  node(
    operator: string,
    args: readonly Argument[],
    attributes: Attributes,
    types: readonly (ResultType | Value)[],
    subgraphs?: readonly number[],
  ): Value[] {
    this.spend(1);
    const frame = this.#frame;
    const inputs = args.map((argument) =>
      argument === undefined ? argument : frame.indexOf(this.#valueOf(argument, args)),
    );
    const results = types.map((type) => (typeof type === "object" && "name" in type ? type : this.#fresh(type)));
    frame.builder.label = this.label;
    frame.builder.node(
      operator,
      inputs,
      results.map((result) => frame.add(result)),
      attributes,
      subgraphs,
    );
    return results;
  }

  /** Adds a node with one result, which by default has the data type of the first value that it takes. */
  op(operator: string, args: readonly Argument[], attributes: Attributes = {}, type?: ResultType): Value {
    const first = args.find(isValue);
    const result = type ?? first?.dtype;
    if (!result) throw damaged("an input is missing");
    const [value] = this.node(operator, args, attributes, [typeof result === "string" ? result : this.#fresh(result)]);
    if (operator === "shapeOf" || (first && this.sizes.has(first) && PICKS.includes(operator))) this.sizes.add(value);
    return value;
  }

  /** The results of `ifTrue` or of `ifFalse`, as the one bool in `condition` says when the model runs. */
  branch(condition: Value, ifTrue: () => readonly Value[], ifFalse: () => readonly Value[]): Value[] {
    const bodies = [ifTrue, ifFalse].map((write) => this.#inside([], write));
    const [first, second] = bodies.map(({ results }) => results.map(({ dtype }) => dtype));
    if (`${first}` !== `${second}`) throw damaged(`one branch gives [${first}], and the other [${second}]`);
    const captured = [...new Set(bodies.flatMap(({ frame }) => frame.captured))];
    const subgraphs = bodies.map(({ frame, results }) => this.#callees.push(frame.finish(captured, results)));
    return this.node("if", [condition, ...captured], {}, first, subgraphs);
  }

  /** A value that the body of the loop being written takes from the round before. */
  parameter(dtype: DataType): Value {
    const value = this.#fresh(dtype);
    this.#frame.add(value);
    return value;
  }

  /**
   * Repeats the body that `step` writes, as long as `test` gives true, and returns the last of each carried value.
   * The body says what is carried, since it may learn a value's type only on the way.
   */
  loop(step: () => readonly Carried[], test: (carried: readonly Value[]) => Value): Value[] {
    let parts: readonly Carried[] = [];
    const body = this.#inside([], () => {
      parts = step();
      return parts.map(({ next }) => next);
    });
    const [first, carried] = [parts.map((part) => part.first()), parts.map(({ current }) => current)];
    const head = this.#inside(carried, () => [test(carried)]);
    const [before, during, after] = [first, carried, body.results].map(
      (values) => `${values.map(({ dtype }) => dtype)}`,
    );
    if (before !== during || during !== after) throw damaged(`a loop takes [${before}], and gives [${after}]`);
    const captured = [...new Set([...head.frame.captured, ...body.frame.captured])];
    const subgraphs = [
      this.#callees.push(head.frame.finish([...carried, ...captured], head.results)),
      this.#callees.push(body.frame.finish([...carried, ...captured], [...body.results, ...captured])),
    ];
    const args = [...first, ...captured];
    const types = args.map((value) => this.#fresh(value));
    return this.node("while", args, {}, types, subgraphs).slice(0, first.length);
  }

  /** All that has been written, with the main subgraph first. */
  subgraphs(inputs: readonly Value[], outputs: readonly Value[]): Subgraph[] {
    return [this.#frame.finish(inputs, outputs), ...this.#callees];
  }

  #fresh(type: ResultType): Value {
    const { dtype, quantization } = typeof type === "string" ? { dtype: type, quantization: undefined } : type;
    return { name: this.name, dtype, shape: [-1], ...(quantization && { quantization }) };
  }

  #valueOf(argument: NonNullable<Argument>, args: readonly Argument[]): Value {
    if (isValue(argument)) return argument;
    if (typeof argument !== "number") return this.constant(tensor("int64", [argument.length], argument.map(toSafe)));
    return this.constant(tensor((args.find(isValue)?.dtype ?? "float32") as "float32", [], [argument]));
  }

  #inside(parameters: readonly Value[], write: () => readonly Value[]): Body {
    const [outer, frame, { label, name }] = [this.#frame, new Frame(), this];
    this.#frame = frame;
    try {
      for (const parameter of parameters) frame.add(parameter);
      const results = write();
      for (const result of results) frame.indexOf(result);
      return { frame, results };
    } finally {
      Object.assign(this, { label, name });
      this.#frame = outer;
    }
  }
}
