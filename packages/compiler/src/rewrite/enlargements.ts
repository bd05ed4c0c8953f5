import type { Node, Subgraph } from "@kernlet/graph";
import { elementCount, type Shape } from "@kernlet/tensor-types";

/** The activations that exist as operators of the same name. */
const ACTIVATIONS: readonly unknown[] = ["relu", "relu6", "tanh"];

/** Finds, in one subgraph, the pointwise convolutions and the enlarged images that they might read. */
export class Enlargements {
  private readonly values: Subgraph["values"];
  private readonly reads = new Map<number | undefined, number>();
  private readonly writers: ReadonlyMap<number | undefined, Node>;

  constructor({ values, nodes, outputs }: Subgraph) {
    this.values = values;
    for (const value of [...nodes.flatMap(({ inputs }) => inputs), ...outputs]) {
      this.reads.set(value, (this.reads.get(value) ?? 0) + 1);
    }
    this.writers = new Map(nodes.map((node) => [node.outputs[0], node]));
  }

  /** The node that makes a value, if it is such an `operator` and the value has one reader. */
  soleSource(value: number | undefined, operator: string): Node | undefined {
    const node = this.writers.get(value);
    return value !== undefined && node?.operator === operator && this.reads.get(value) === 1 ? node : undefined;
  }

  /** The node that makes a value by enlarging a float image, if the value has one reader. */
  enlarger(value: number | undefined): Node | undefined {
    const node = this.soleSource(value, "resizeBilinear");
    const [from, to] = [node?.inputs[0], value].map((index) => this.values[index ?? -1]);
    const grows =
      from?.dtype === "float32" && elementCount(to.shape.map(Math.abs)) > elementCount(from.shape.map(Math.abs));
    return grows ? node : undefined;
  }

  /** The shape of a node's constant float filter, if it is a pointwise convolution. */
  pointwiseFilter({ operator, inputs, attributes: { strides, padding, activation } }: Node): Shape | undefined {
    if (operator !== "conv2d" || `${strides}` !== "1,1" || typeof padding !== "string") return undefined;
    const filter = this.constantShapeOf(inputs[1]);
    const fits = filter?.length === 4 && `${filter.slice(1, 3)}` === "1,1";
    return fits && (activation === undefined || ACTIVATIONS.includes(activation)) ? filter : undefined;
  }

  /** Only a constant's declared shape can be relied on, so this looks through conversions. */
  private constantShapeOf(value = -1): Shape | undefined {
    const { values, writers } = this;
    let source = values[value]?.dtype === "float32" ? value : -1;
    for (let step = 0; step < 2 && /^(dequantize|identity)$/.test(writers.get(source)?.operator ?? ""); step++) {
      source = writers.get(source)?.inputs[0] ?? -1;
    }
    return values[source]?.read && values[source].shape;
  }
}
