import numpy as np
from record import Family, node

cases = Family(__file__)
random = cases.random

REDUCTIONS = [f"Reduce{name}" for name in "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare".split()]


def each(name, runs, operators=REDUCTIONS, constants=None, opset=21, **attributes):
    """One case with an output for each operator."""
    inputs = [*(runs[0] if isinstance(runs, list) else runs), *(constants or {})]
    nodes = [node(operator, inputs, [operator], **attributes) for operator in operators]
    cases.graph(f"ReduceSum/and-others-{name}", nodes, runs, constants, outputs=operators, opset=opset)


def positive(*shape, **settings):
    return random(*shape, low=1, high=3, **settings)


def axes(*listed):
    return {"axes": np.array(listed, "int64")}


each("attribute", {"x": positive(2, 3, 2)}, opset=11, axes=[0, -1], keepdims=0)
each("all-axes", {"x": positive(2, 3)})
each("scalar", {"x": positive()})
each("float64", {"x": positive(2, 5, dtype="float64")}, constants=axes(1))
each("integers", {"x": positive(2, 5, dtype="int32")}, [name for name in REDUCTIONS if "Log" not in name], axes(1))
each("fed-axes", [{"x": positive(2, 3), **axes(*listed)} for listed in [(0,), (), (1, 0)]])
each("no-axes", {"x": positive(3)}, constants=axes(), noop_with_empty_axes=1)
each("open", [{"x": positive(2, length)} for length in (3, 6, 9)], constants=axes(1), keepdims=0)
each("empty-set", {"x": positive(2, 0)}, [name for name in REDUCTIONS if name != "ReduceMean"], axes(1))
each("bools", {"x": np.array([[False, False], [False, True], [True, True]])}, ["ReduceMax", "ReduceMin"], axes(1))
extremes = np.array([[1000, 1001], [-np.inf, -np.inf], [-1000, -np.inf]], "float32")
cases.op("ReduceLogSumExp/extremes", [extremes], attributes={"axes": [1]}, opset=13)
cases.op("ReduceMean/outside", [random(2)], attributes={"axes": [1]}, opset=13, why="no such axis")

ties = np.array([[1, 3, 3, 1], [2, 3, 0, 0]], "float32")
for operator in ["ArgMax", "ArgMin"]:
    cases.op(f"{operator}/defaults", [ties], opset=7)
    cases.op(f"{operator}/last", [ties], attributes={"axis": -1, "keepdims": 0, "select_last_index": 1})
for operator in ["CumSum", "CumProd"]:
    cases.op(f"{operator}/open", [[random(length, 3) for length in (2, 3, 4)], np.array(0)], constant=[1], opset=26)
    attributes = {"exclusive": 1, "reverse": 1}
    cases.op(f"{operator}/backwards", [positive(2, 4, dtype="int64"), np.array(-1, "int32")], attributes=attributes, opset=26)
prefixes = np.array([[-np.inf, -np.inf, 1, np.inf, np.inf, np.nan], [1, 2, -90, 90, 90, 3]], "float32")
cases.op("LogCumSumExp/extremes", [prefixes], attributes={"axis": 1}, opset=29, oracle="reference")

for operator in ["Softmax", "LogSoftmax", "Hardmax"]:
    cases.op(f"{operator}/flattens", [random(2, 3, 2)], opset=11)
    cases.op(f"{operator}/open", [[random(2, length, 2) for length in (2, 3, 5)]], attributes={"axis": 1})
    cases.op(f"{operator}/float64", [random(2, 5, dtype="float64")], oracle="reference")
    cases.op(f"{operator}/empty", [random(0, 3)])

cases.op("LayerNormalization/statistics", [random(2, 3, 2), random(3, 2), random(2)], outputs=3, attributes={"axis": 1, "epsilon": 0.1})
cases.op("LayerNormalization/open", [[random(length, 5) for length in (2, 3, 4)], random(5)], constant=[1])
cases.op("LayerNormalization/far-from-zero", [np.array([[4095, 4096, 4098, 4099]], "float32"), random(4)], oracle="reference")
cases.op("LayerNormalization/float64", [random(2, 3, dtype="float64"), random(3, dtype="float64")], outputs=3)
cases.op("LayerNormalization/wide-scale", [random(1, 3), random(2, 3)], why="the scale is larger than the input")
cases.op("RMSNormalization/plain", [random(2, 3, 2), random(3, 2)], attributes={"axis": -2}, opset=23)
cases.op("SimplifiedLayerNormalization/plain", [random(2, 5), random(5)], outputs=2)
cases.op("InstanceNormalization/open", [[random(2, 2, length) for length in (3, 4, 6)], random(2), random(2)], constant=[1, 2], opset=7)
for opset, count in [(18, 2), (21, 4)]:
    cases.op(f"GroupNormalization/{opset}", [random(2, 4, 3), random(count), random(count)], attributes={"num_groups": 2}, opset=opset)
cases.op("GroupNormalization/uneven", [random(1, 3, 2), random(3), random(3)], attributes={"num_groups": 2}, why="unequal groups")
for p in [1, 2]:
    cases.op(f"LpNormalization/{p}", [np.array([[0, 3], [0, -4]], "float32")], attributes={"axis": 0, "p": p})
cases.op("MeanVarianceNormalization/defaults", [random(2, 2, 2, 2)], opset=13)
cases.op("MeanVarianceNormalization/epsilon", [random(2, 3)], attributes={"axes": [1], "epsilon": 0.5}, opset=29, oracle="reference")
cases.op("MeanVarianceNormalization/flags", [random(2, 2, 2, 2)], attributes={"across_channels": 1, "normalize_variance": 0}, opset=7)
for size, beta in [(3, 0.75), (99, 0.6)]:
    cases.op(f"LRN/{size}", [random(2, 5, 1, 2)], attributes={"size": size, "alpha": 2.0, "beta": beta, "bias": 1.5})

weights = {"w": random(6, 2, 2, 2), "scale": random(6), "bias": random(6)}
layers = [
    node("InstanceNormalization", ["sums", "scale", "bias"], ["instance"]),
    node("GroupNormalization", ["sums", "scale", "bias"], ["group"], num_groups=2),
    node("LRN", ["sums"], ["local"], size=3, alpha=1.0),
    node("Softmax", ["sums"], ["classes"], axis=1),
]
for layer in layers:
    cases.graph(f"{layer.op_type}/after-convolution", [node("Conv", ["x", "w"], ["sums"]), layer], {"x": random(2, 2, 3, 4)}, weights)

for operator, terms in [("SkipLayerNormalization", 3), ("SkipSimplifiedLayerNormalization", 2)]:
    for count in [1, terms]:
        run = {"x": random(2, 2, 5), "skip": random(2, 5), **{f"term{i}": random(5) for i in range(count)}}
        cases.graph(f"com.microsoft.{operator}/{count}", [node(operator, list(run), ["y", "", "", "sum"], domain="com.microsoft")], run)


def ids(*shape, high):
    return random(*shape, dtype="int32", low=0, high=high)


tables = [random(5, 4), random(6, 4), random(2, 4), random(4), random(4)]
mask = np.array([[1, 1, 0], [1, 0, 0]], "int32")
embed = "com.microsoft.EmbedLayerNormalization"
cases.op(f"{embed}/all", [ids(2, 3, high=5), ids(2, 3, high=2), *tables, mask, ids(2, 3, high=6)], constant=range(2, 7), outputs=3)
cases.op(f"{embed}/open", [[ids(1, length, high=5) for length in (2, 3, 4)], None, *tables[:2], None, *tables[3:]], outputs=2)

labels = np.array([[0, 2], [-100, 1]])
for reduction in ["none", "sum", "mean"]:
    attributes = {"reduction": reduction, "ignore_index": -100}
    cases.op(f"NegativeLogLikelihoodLoss/{reduction}", [random(2, 3, 2), labels, positive(3)], attributes=attributes)
cases.op("SoftmaxCrossEntropyLoss/plain", [random(3, 4), ids(3, high=4)], outputs=2)
cases.op("NegativeLogLikelihoodLoss/no-class", [random(1, 3), np.array([3])], why="the label is beyond the classes")

cases.write()
