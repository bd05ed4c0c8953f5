import type { Value } from "@kernlet/graph";
import { type Tensor, tensor } from "@kernlet/tensor-types";
import { damaged } from "../../errors.ts";
import type { NodeReader, Rows } from "../../reading/node.ts";
import { floatsOf, listOf, rowsOf, stringsOf } from "./lists.ts";

function positionsAmong(n: NodeReader, keys: Tensor): Value {
  return n.op("findKeys", [n.cast(n.input(), keys.dtype), n.writer.constant(keys)], {}, "int32");
}

function fallbackFor(n: NodeReader, { dtype }: Tensor): Value {
  n.ignore("default_string", "default_int64", "default_float");
  if (n.has("default_tensor")) return n.op("reshape", [n.tensor("default_tensor"), [1]]);
  if (dtype === "string") return n.writer.constant(stringsOf([n.string("default_string", "_Unused")]));
  if (dtype.startsWith("float")) return floatsOf(n, [n.float("default_float", -0)]);
  return n.writer.constant(n.has("default_int64") ? n.int64s("default_int64", "int") : tensor("int64", [], [-1]));
}

/** The value at the position of each element's key. */
function translate(n: NodeReader, keys: Tensor, values: Tensor): Value {
  if (keys.shape[0] !== values.shape[0]) throw damaged(`there are ${keys.shape} keys and ${values.shape} values`);
  const table = n.op("concat", [n.writer.constant(values), n.cast(fallbackFor(n, values), values.dtype)]);
  return n.op("gather", [table, positionsAmong(n, keys)]);
}

/** Strings to integers or integers to strings, as the input's type says. */
function translateEitherWay(n: NodeReader, strings: Tensor, integers: Tensor): Value {
  return n.input().dtype === "string" ? translate(n, strings, integers) : translate(n, integers, strings);
}

export const features: Rows = {
  "ai.onnx.ml.ArrayFeatureExtractor"(n) {
    const picked = n.op("gather", [n.input(0), n.op("reshape", [n.input(1), [-1]])], { axis: -1 });
    return n.op("expand", [picked, [1, 1]]);
  },
  "ai.onnx.ml.Binarizer"(n) {
    const input = n.input();
    const reals = input.dtype === "float32" ? input : n.cast(input, "float64");
    return n.cast(n.op("greater", [reals, n.float("threshold", 0)], {}, "bool"), input.dtype);
  },
  "ai.onnx.ml.CategoryMapper": (n) =>
    translateEitherWay(n, stringsOf(n.strings("cats_strings")), n.int64s("cats_int64s", "ints")),
  "ai.onnx.ml.FeatureVectorizer"(n) {
    const [inputs, widths] = [n.inputs(), n.ints("inputdimensions")];
    if (widths.length !== inputs.length) throw damaged(`inputdimensions does not fit ${inputs.length} inputs`);
    const parts = inputs.map((input, i) => {
      const rows = n.op("flatten", [n.op("expand", [n.cast(input, "float32"), [1, 1]])]);
      return n.op("sliceAxes", [n.op("pad", [rows, [0, 0, 0, widths[i]]]), [0], [widths[i]], [1]]);
    });
    return n.op("concat", parts, { axis: 1 });
  },
  "ai.onnx.ml.Imputer"(n) {
    n.ignore("replaced_value_float", "replaced_value_int64");
    const [input, fillers, float] = [n.input(), listOf(n, "imputed_value"), n.float("replaced_value_float", 0)];
    const isInteger = fillers.dtype === "int64";
    const integer =
      isInteger && n.has("replaced_value_int64") && n.writer.constant(n.int64s("replaced_value_int64", "int"));
    const marker = integer ? n.cast(integer, input.dtype) : isInteger ? 0 : float;
    const isMissing = Number.isNaN(marker)
      ? n.op("notEqual", [input, input], {}, "bool")
      : n.op("equal", [input, marker], {}, "bool");
    return n.op("select", [isMissing, n.cast(n.writer.constant(fillers), input.dtype), input], {}, input.dtype);
  },
  "ai.onnx.ml.LabelEncoder"(n) {
    if (!n.has("classes_strings")) return translate(n, listOf(n, "keys"), listOf(n, "values"));
    const classes = n.strings("classes_strings");
    return translateEitherWay(n, stringsOf(classes), tensor("int64", [classes.length], [...classes.keys()]));
  },
  "ai.onnx.ml.Normalizer"(n) {
    const input = n.cast(n.input(), "float32");
    const [term, reducer, last] = n.choice(
      "norm",
      { MAX: ["identity", "reduceMax"], L1: ["abs", "sum"], L2: ["square", "sum", "sqrt"] },
      "MAX",
    );
    const norm = n.op(last ?? "identity", [n.op(reducer, [n.op(term, [input]), [-1]], { keepDims: true })]);
    // A row whose norm is 0 stays as it is.
    return n.op("divide", [input, n.op("add", [norm, n.cast(n.op("equal", [norm, 0], {}, "bool"), "float32")])]);
  },
  "ai.onnx.ml.OneHotEncoder"(n) {
    const categories = listOf(n, "cats");
    let positions = positionsAmong(n, categories);
    // Picking each position from a list of all of them fails for a category that is unknown.
    if (!n.flag("zeros", true)) positions = n.op("gather", [[...categories.data.keys()], positions], {}, "int64");
    return n.op("oneHot", [positions, categories.shape, floatsOf(n, [1]), floatsOf(n, [0])], {}, "float32");
  },
  "ai.onnx.ml.Scaler"(n) {
    const input = n.cast(n.input(), n.input().dtype === "float64" ? "float64" : "float32");
    const [offset, scale] = ["offset", "scale"].map((name) => n.cast(floatsOf(n, n.floats(name)), input.dtype));
    return n.cast(n.op("multiply", [n.op("subtract", [input, offset]), scale]), "float32");
  },
  "ai.onnx.ml.ZipMap"(n) {
    const labels = Array.from(listOf(n, "classlabels").data as ArrayLike<unknown>, String);
    const table = { name: n.writer.name, dtype: "float32", shape: [-1, labels.length], labels } as const;
    return n.writer.node("reshape", [rowsOf(n), [0, labels.length]], { keepsAtZero: true }, [table]);
  },
};
