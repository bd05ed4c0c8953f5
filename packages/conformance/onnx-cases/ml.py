import base64

import numpy as np
import onnx
from onnx import helper, numpy_helper
from record import Family, evaluator, node

cases = Family(__file__)
random = cases.random
floats = lambda count, **limits: random(count, **limits).tolist()
text = lambda *strings: np.array(strings, object)
stored = lambda values, dtype: numpy_helper.from_array(np.array(values, dtype))


def op(name, inputs, outputs=1, version=3, why=None, **attributes):
    cases.op(f"ai.onnx.ml.{name}", inputs, outputs=outputs, attributes=attributes, opset={"": 21, "ai.onnx.ml": version}, why=why)


def forest(prefix, targets, trees=5, low=-1):
    """Trees of three branches. The thresholds are whole, so that features meet them."""
    modes = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
    votes = [(tree, leaf, target) for tree in range(trees) for leaf in (3, 4, 5, 6) for target in targets]
    return {
        "nodes_treeids": [tree for tree in range(trees) for _ in range(7)],
        "nodes_nodeids": list(range(7)) * trees,
        "nodes_modes": [modes[(tree + 2 * i) % 6] if i < 3 else "LEAF" for tree in range(trees) for i in range(7)],
        "nodes_featureids": random(7 * trees, dtype="int64", low=0).tolist(),
        "nodes_values": [float(round(x)) for x in floats(7 * trees, low=-1, high=1)],
        "nodes_truenodeids": [2, 4, 3, 0, 0, 0, 0] * trees,
        "nodes_falsenodeids": [1, 5, 6, 0, 0, 0, 0] * trees,
        "nodes_missing_value_tracks_true": random(7 * trees, dtype="int64", low=0).tolist(),
        **{f"{prefix}_{name}": list(column) for name, column in zip(["treeids", "nodeids", "ids"], zip(*votes))},
        f"{prefix}_weights": floats(len(votes), low=low / trees, high=1 / trees),
    }


levels = [-1, 0, 0.5, 1, np.nan]
grid = np.float32([(a, b) for a in levels for b in levels])
for how in ["SUM", "AVERAGE", "MIN", "MAX"]:
    op(f"TreeEnsembleRegressor/{how}", [grid], **forest("target", [0, 2]), n_targets=3, aggregate_function=how, base_values=[0.5, 0.0, -1.0])
op("TreeEnsembleRegressor/open", [[random(rows, 2) for rows in (2, 70, 1, 0)]], **forest("target", [0]), n_targets=1, version=1)
small = {**forest("target", [0], trees=1), "n_targets": 1}
for name, change in [("cycle", {"nodes_truenodeids": [2, 4, 0, 0, 0, 0, 0]}), ("no-child", {"nodes_truenodeids": [9, 4, 3, 0, 0, 0, 0]}), ("no-feature", {"nodes_featureids": [2] * 7}), ("no-target", {"target_ids": [0, 0, 0, 1]})]:
    op(f"TreeEnsembleRegressor/{name}", [grid[:1]], **{**small, **change}, why="the tree leads nowhere")

few = grid[::2]
for transform in ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]:
    trees = forest("class", [0, 2], trees=2, low=0)
    op(f"TreeEnsembleClassifier/{transform}", [few], 2, **trees, classlabels_strings=list("cab"), post_transform=transform)
for name, targets, low, base, transform in [
    ("probability", [0], 0, 0, "NONE"),
    ("margin", [0], -1, 1, "NONE"),
    ("logit", [0], -1, 1, "LOGISTIC"),
    ("positive-logit", [0], 0, 0, "LOGISTIC"),
    ("two-bases", [0], -1, 2, "NONE"),
    ("second", [1], 0, 0, "NONE"),
    ("both", [0, 1], -1, 0, "SOFTMAX"),
    ("both-two-bases", [0, 1], -1, 2, "LOGISTIC"),
]:
    bases = {"base_values": floats(base, low=-0.1, high=0.1)} if base else {}
    op(f"TreeEnsembleClassifier/binary-{name}", [few], 2, **forest("class", targets, 2, low), **bases, classlabels_int64s=[5, 7], post_transform=transform)

# ONNX Runtime swaps the numbers of SOFTMAX and LOGISTIC, so this takes SOFTMAX_ZERO.
for dtype, transform in [("float32", 3), ("float64", 0)]:
    op(
        f"TreeEnsemble/{dtype}", [grid.astype(dtype)], version=5, n_targets=2, tree_roots=[0, 2], post_transform=transform,
        nodes_modes=stored([6, 1, 6], "uint8"), nodes_featureids=[0, 1, 1], nodes_splits=stored([0, 0.5, 0], dtype),
        membership_values=stored([-1, 3, 1, np.nan, 0, np.nan], dtype), nodes_missing_value_tracks_true=[0, 1, 0],
        nodes_truenodeids=[1, 0, 3], nodes_trueleafs=[0, 1, 1], nodes_falsenodeids=[2, 1, 4], nodes_falseleafs=[1, 1, 1],
        leaf_targetids=[0, 1, 0, 1, 0], leaf_weights=stored(floats(5), dtype),
    )

rows = [random(count, 2) for count in (5, 3, 1)]
op("LinearClassifier/three", [rows], 2, coefficients=floats(6), intercepts=floats(3), classlabels_strings=list("cab"), post_transform="SOFTMAX")
for transform in ["NONE", "LOGISTIC"]:
    op(f"LinearClassifier/one-score-{transform}", [random(6, 2)], 2, coefficients=floats(2), intercepts=[0.1], classlabels_ints=[5, 7], post_transform=transform)
op("LinearRegressor/two", [rows], coefficients=floats(4), intercepts=floats(2), targets=2)
for kernel in ["LINEAR", "POLY", "RBF", "SIGMOID"]:
    op(f"SVMRegressor/{kernel}", [rows], kernel_type=kernel, kernel_params=[0.4, 0.3, 3.0], n_supports=3, support_vectors=floats(6), coefficients=floats(3), rho=[0.2])
op("SVMRegressor/far-from-0", [random(3, 2) + 3000], kernel_type="RBF", kernel_params=[0.4, 0.0, 0.0], n_supports=2, support_vectors=floats(4, low=2999, high=3001), coefficients=floats(2), rho=[0.0])
op("SVMRegressor/one-class", [random(6, 2)], kernel_params=[0.0] * 3, coefficients=floats(2), rho=[0.2], one_class=1)
for sizes in [[2, 1], [1, 2, 1, 2]]:
    classes, vectors, pairs = len(sizes), sum(sizes), len(sizes) * (len(sizes) - 1) // 2
    machine = {"kernel_type": "RBF", "kernel_params": [0.3, 0.0, 0.0], "vectors_per_class": sizes, "support_vectors": floats(2 * vectors)}
    machine |= {"coefficients": floats((classes - 1) * vectors), "rho": floats(pairs, low=-0.2, high=0.2), "classlabels_ints": [9, 4, 6, 1][:classes]}
    for transform in ["NONE", "LOGISTIC"]:
        op(f"SVMClassifier/{classes}-{transform}", [rows], 2, **machine, post_transform=transform)
    op(f"SVMClassifier/{classes}-probabilities", [rows], 2, **machine, prob_a=floats(pairs), prob_b=floats(pairs))

op("Scaler/integers", [random(2, 3, dtype="int64")], offset=floats(3), scale=floats(3))
for norm in ["MAX", "L1", "L2"]:
    op(f"Normalizer/{norm}", [np.float32([[-3, 1], [0, 0], [-1, -2]])], norm=norm)
op("Imputer/nan", [grid[-6:]], imputed_value_floats=[7.0, 8.0], replaced_value_float=np.nan)
op("Imputer/integers", [np.int64([[1, -1, 0]])], imputed_value_int64s=[9], replaced_value_int64=-1)
op("Binarizer/threshold", [np.float32([0, 0.5, 1])], threshold=0.5)
op("OneHotEncoder/strings", [[text(["b"], ["x"]), text(["a"], ["c"], ["b"])]], cats_strings=list("cab"))
op("OneHotEncoder/floats", [np.float32([4.5, -2])], cats_int64s=[4, 9, -2], zeros=0)
op("OneHotEncoder/unknown", [np.int64([5])], cats_int64s=[4], zeros=0, why="5 is no category")
op("LabelEncoder/classes", [np.int64([1, 5])], version=1, classes_strings=["a", "b"])
op("LabelEncoder/nan", [grid[:6, 1]], version=4, keys_floats=[1.0, np.nan, -1.0, 0.0], values_int64s=[1, 2, 3, 2**60 + 1], default_int64=8)
op("LabelEncoder/strings", [text("b", "x")], keys_strings=["a", "b"], values_floats=[1.5, 2.5], default_float=3.0)
for name, given in [("to-strings", np.int64([7, 0])), ("to-integers", text("b", "x"))]:
    op(f"CategoryMapper/{name}", [given], cats_strings=["a", "b"], cats_int64s=[7, 3], default_string="?", default_int64=-5)
op("ArrayFeatureExtractor/vector", [text("a", "b", "c"), np.int64([[2], [0]])])
op("ArrayFeatureExtractor/rows", [rows, np.int64([1])])
op("FeatureVectorizer/cut-and-padded", [random(2, 3), random(2, 1)], inputdimensions=[2, 3])

# `Family` records only tensors, so the sequence of maps is added afterwards.
scores, labels = random(2, 3), [9, 4, 6]
nodes = [node("ZipMap", ["x"], ["maps"], domain="ai.onnx.ml", classlabels_int64s=labels), node("Neg", ["x"], ["y"])]
cases.graph("ai.onnx.ml.ZipMap/unsorted", nodes, {"x": scores})
case = cases.cases["ai.onnx.ml.ZipMap/unsorted"]
model = onnx.load_from_string(base64.b64decode(case["model"]))
pair = helper.make_map_type_proto(onnx.TensorProto.INT64, helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, []))
model.graph.output.insert(0, helper.make_value_info("maps", helper.make_sequence_type_proto(pair)))
case["model"] = base64.b64encode(model.SerializeToString()).decode()
case["runs"][0]["maps"] = [{"name": "maps", "values": evaluator(model, "onnxruntime").run(["maps"], {"x": scores})[0], "atol": 0, "rtol": 0}]

cases.write()
