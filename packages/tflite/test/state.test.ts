import type { Subgraph } from "@kernlet/graph";
import { describe, expect, test, vi } from "vitest";
import type { Rows } from "../src/operators/row.ts";
import type { OperatorSpec, SubgraphSpec, TensorSpec } from "./build-model.ts";
import { failure, read } from "./helpers.ts";

// A row of the test's own, which uses what the recurrent rows rely on.
vi.mock("../src/operators/recurrent.ts", () => ({
  recurrent: {
    "custom:Cell": {
      operator: "cell",
      state: () => [1, 2],
      attributes: (_, { intermediates }) => ({ inner: intermediates[0]?.quantization }),
    },
  } satisfies Rows,
}));

const steps = ({ nodes }: Subgraph) =>
  nodes.map(({ operator, inputs, outputs }) => `${outputs} = ${operator}(${inputs})`);
const resource: TensorSpec = { type: "resource", shape: [1] };

describe("variables and tables", () => {
  const handle = (output: number, container: string, name: string): OperatorSpec => ({
    name: "VAR_HANDLE",
    outputs: [output],
    options: [111, container, name],
  });
  const callOnce = (subgraph: number): OperatorSpec => ({ name: "CALL_ONCE", options: [103, subgraph] });

  test("subgraphs share a variable by its name, and an initializer is listed once", () => {
    const graph = read(
      {
        tensors: [resource, {}],
        operators: [
          callOnce(1),
          callOnce(1),
          handle(0, "", "count"),
          { name: "READ_VARIABLE", inputs: [0], outputs: [1] },
        ],
        outputs: [1],
      },
      {
        tensors: [resource, { data: Float32Array.of(1) }],
        operators: [handle(0, "", "count"), { name: "ASSIGN_VARIABLE", inputs: [0, 1] }],
      },
    );
    expect(graph.initializers).toEqual([1]);
    expect(graph.variables).toEqual([{ name: "count", kind: "tensor" }]);
    expect(graph.subgraphs.map(steps)).toEqual([["1 = readVariable(0)"], [" = assignVariable(0,1)"]]);
    for (const { values } of graph.subgraphs)
      expect(values[0].read?.()).toEqual({ dtype: "string", shape: [], data: ["count"] });
  });

  test("different variables never share a name", () => {
    const table: OperatorSpec = { name: "HASHTABLE", outputs: [3], options: [107, 7] };
    const operators = [handle(0, "a", "b"), handle(1, "", "a/b"), handle(2, "", "table 7"), table];
    const { variables } = read({ tensors: Array(4).fill(resource), operators });
    expect(variables.map(({ name, kind }) => `${kind} ${name}`)).toEqual([
      "tensor a/b",
      "tensor a/b#1",
      "tensor table 7",
      "table table 7#3",
    ]);
  });

  test("table operators are intrinsics, and a resource is a scalar string", () => {
    const operators = [
      { name: "HASHTABLE_IMPORT", inputs: [0, 1, 1] },
      { name: "HASHTABLE_FIND", inputs: [0, 1, 1], outputs: [2] },
      { name: "HASHTABLE_SIZE", inputs: [0], outputs: [3] },
    ];
    const [main] = read({ tensors: [resource, {}, {}, {}], operators, inputs: [0, 1] }).subgraphs;
    expect(steps(main)).toEqual([" = importTable(0,1,1)", "2 = findInTable(0,1,1)", "3 = tableSize(0)"]);
    expect(main.values[0]).toEqual({ name: "", dtype: "string", shape: [] });
  });

  test.each<[SubgraphSpec[], string]>([
    [[{ operators: [callOnce(0)] }], "recursion"],
    [[{ operators: [callOnce(1)] }, { operators: [callOnce(2)] }, { operators: [callOnce(1)] }], "recursion"],
    [[{ operators: [callOnce(3)] }], "subgraph 3"],
    [[{ tensors: [resource], operators: [handle(0, "", "a"), handle(0, "", "b")] }], "written twice"],
    [[{ operators: [{ name: "VAR_HANDLE" }] }], "1 output"],
  ])("refuses case %#", (subgraphs, message) => {
    expect(failure(() => read(...subgraphs))).toMatch(message);
  });
});

test("control flow names its subgraphs", () => {
  const identity = { tensors: [{}], inputs: [0], outputs: [0] };
  const operators: OperatorSpec[] = [
    { name: "IF", inputs: [0, 0], outputs: [1], options: [92, 1, 2] },
    { name: "WHILE", inputs: [1], outputs: [2], options: [93, 2, 1] },
    { name: "STABLEHLO_COMPOSITE", inputs: [2], outputs: [3], options2: [21, "name", 2] },
  ];
  const [main] = read({ tensors: Array(4).fill({}), operators, inputs: [0] }, identity, identity).subgraphs;
  expect(main.nodes.map(({ operator, subgraphs }) => `${operator} ${subgraphs}`)).toEqual([
    "if 1,2",
    "while 2,1",
    "call 2",
  ]);
});

describe("state tensors", () => {
  const quantization = { scale: [0.5], zeroPoint: [-3] };
  const hidden: TensorSpec = { name: "h", type: "int8", shape: [2], isVariable: true, quantization };
  const cell: TensorSpec = { name: "c", type: "int16", shape: [1], isVariable: true, quantization };

  test("are read before each use, and assigned after an update", () => {
    const {
      subgraphs: [main],
      variables,
    } = read({
      tensors: [{}, hidden, cell, {}, {}, { type: "int8", shape: [0], quantization }],
      operators: [
        { name: "custom:Cell", inputs: [0, 1, 2], outputs: [3], intermediates: [5] },
        { name: "RELU", inputs: [1], outputs: [4] },
      ],
      inputs: [0],
      outputs: [4, 2],
    });
    expect(steps(main)).toEqual([
      "6 = readVariable(1)",
      "7 = readVariable(2)",
      "3,8,9 = cell(0,6,7)",
      " = assignVariable(1,8)",
      " = assignVariable(2,9)",
      "10 = readVariable(1)",
      "4 = relu(10)",
      "11 = readVariable(2)",
    ]);
    expect(main.outputs).toEqual([4, 11]);
    expect(main.values[1].read?.().data).toEqual(["h"]);
    expect(main.values[8]).toEqual({
      name: "h",
      dtype: "int8",
      shape: [2],
      quantization: { scale: 0.5, zeroPoint: -3 },
    });
    expect(main.nodes[2].attributes).toEqual({ inner: { scale: 0.5, zeroPoint: -3 } });
    expect(variables.map(({ initial }) => initial?.().data)).toEqual([Int8Array.of(-3, -3), Int16Array.of(0)]);
  });

  test("may be an operator's output", () => {
    const [main] = read({ tensors: [hidden], operators: [{ name: "RELU", inputs: [0], outputs: [0] }] }).subgraphs;
    expect(steps(main)).toEqual(["1 = readVariable(0)", "2 = relu(1)", " = assignVariable(0,2)"]);
  });

  test("must be given, and are limited in size", () => {
    const operators = [{ name: "custom:Cell", inputs: [0, 0, -1] }];
    expect(failure(() => read({ tensors: [hidden], operators }))).toMatch("state input is left out");
    expect(failure(() => read({ tensors: [{ ...cell, shape: [2 ** 30] }] }))).toMatch(/^LimitExceeded/);
  });
});
