import type { Draft, Node } from "@kernlet/graph";

/** One of TensorFlow's list operators. Positions count the node's inputs, and -1 is its output. */
export interface ListOperator {
  readonly arity: number;
  /** The positions of the lists. */
  readonly lists: readonly number[];
  /** The position of a tensor that has the type of the items. */
  readonly items?: number;
  /** Whether its list starts with no items, so that their shape may be open. */
  readonly reserves?: boolean;
  /** Adds the nodes that it stands for. `stacked` gives its list as a tensor, given the shape of an item. */
  add(draft: Draft, node: Node, stacked: (itemShape: number | undefined) => number): void;
}

const INTEGERS = { dtype: "int32", shape: [-1] } as const;

/** Inputs: the list, one index or many, and the shape of an item. */
const GATHER: ListOperator = {
  arity: 3,
  lists: [0],
  items: -1,
  add: (draft, { inputs, outputs }, stacked) => draft.node("gather", [stacked(inputs[2]), inputs[1]], outputs),
};

/** By the operator of the node that the file's Flex operator is first read as. The inputs are as in `list_ops.cc`. */
export const LIST_OPERATORS: ReadonlyMap<string, ListOperator> = /* @__PURE__ */ new Map(
  Object.entries<ListOperator>({
    "custom:FlexTensorListReserve": {
      arity: 2,
      lists: [-1],
      reserves: true,
      add: (draft, { inputs: [itemShape, count], outputs }) => draft.node("reserveList", [count, itemShape], outputs),
    },
    "custom:FlexTensorListFromTensor": {
      arity: 2,
      lists: [-1],
      items: 0,
      add: (draft, { inputs, outputs }) => draft.node("identity", [inputs[0]], outputs),
    },
    "custom:FlexTensorListSetItem": {
      arity: 3,
      lists: [0, -1],
      items: 2,
      add: (draft, { inputs, outputs }) => draft.node("setItem", inputs, outputs),
    },
    "custom:FlexTensorListGetItem": GATHER,
    "custom:FlexTensorListGather": GATHER,
    "custom:FlexTensorListStack": {
      arity: 2,
      lists: [0],
      items: -1,
      add: (draft, { inputs, outputs }, stacked) => draft.node("identity", [stacked(inputs[1])], outputs),
    },
    "custom:FlexTensorListLength": {
      arity: 1,
      lists: [0],
      add: (draft, { inputs, outputs }) =>
        draft.node("gather", [draft.op("shapeOf", inputs, {}, INTEGERS), draft.ints(0)], outputs),
    },
  }),
);
