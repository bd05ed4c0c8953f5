import numpy as np
from onnx import AttributeProto, TensorProto, ValueInfoProto, helper
from record import Family, node

cases = Family(__file__)
random = cases.random
YES, NO = np.bool_(True), np.bool_(False)
NUMBERS = {"zero": np.int64(0), "one": np.int64(1), "last": np.int64(-1), "axes": np.int64([0])}


def floats(name, shape=None):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def listed(name):
    return helper.make_tensor_sequence_value_info(name, TensorProto.FLOAT, None)


def body(nodes, inputs=(), outputs=None):
    infos = lambda names: [ValueInfoProto(name=name) if isinstance(name, str) else name for name in names]
    return helper.make_graph(nodes, "body", infos(inputs), infos(outputs or nodes[-1].output))


def branch(condition, if_true, if_false, output="y"):
    return node("If", [condition], [output], then_branch=body(if_true), else_branch=body(if_false))


def loop(inputs, outputs, nodes, carried, results, index="i", shape=()):
    """The body goes on as long as `results[0]` holds. "same" stands for the condition that it was given."""
    scalars = [(index, TensorProto.INT64), (f"{index}_on", TensorProto.BOOL)]
    head = [helper.make_tensor_value_info(name, dtype, shape) for name, dtype in scalars]
    if results[0] == "same":
        nodes, results = [node("Identity", [f"{index}_on"], [f"{index}_same"]), *nodes], [f"{index}_same", *results[1:]]
    return node("Loop", inputs, outputs, body=body(nodes, head + carried, results))


def case(name, nodes, runs, constants=None, **settings):
    """Adds those of NUMBERS that the nodes read."""
    used = {key: value for key, value in NUMBERS.items() if f'input: "{key}"' in "".join(map(str, nodes))}
    cases.graph(name, nodes, runs, {**used, **(constants or {})}, **settings)


def lengths(*sizes, **others):
    return [{"x": random(size, 2), **others} for size in sizes]


negate, double = [node("Neg", ["x"], ["a"])], [node("Concat", ["x", "x"], ["b"], axis=0)]
both = [{"c": flag, "x": random(size, 2)} for size in (3, 1, 4, 0) for flag in (YES, NO)]
case("If/outer-values", [branch("c", negate, [node("Add", ["x", "w"], ["b"])])], both, {"w": random(2)})
case("If/shapes-differ", [branch("c", negate, double, "z"), node("Abs", ["z"], ["y"])], both)
case("If/constant", [branch("c", negate, double)], lengths(2), {"c": NO})
picky = [branch("c", [node("Add", ["x", "w"], ["a"])], [node("Neg", ["x"], ["b"])])]
runs = [{"c": np.bool_(size == 3), "x": random(size)} for size in (2, 3, 4, 5, 6, 7, 3)]
case("If/untaken-fault", picky, runs, {"w": random(3)})
case("If/taken-fault", picky, {"c": YES, "x": random(2)}, {"w": random(3)}, why="the shapes do not broadcast")
pair = lambda a, b, output: [node("SequenceConstruct", [a, b], [output])]
join = node("ConcatFromSequence", ["s"], ["y"], axis=0)
case("If/sequences", [branch("c", pair("x", "w", "a"), pair("w", "x", "b"), "s"), join], both[:4], {"w": random(1, 2)})
single = [node("SequenceConstruct", ["x"], ["b"])]
case("If/sequences-differ", [branch("c", pair("x", "x", "a"), single, "s"), join], both[0], why="the length is open")
wrapped = [negate + [node("Optional", ["a"], ["p"])], [node("Optional", ["x"], ["q"])]]
case("If/optionals", [branch("c", *wrapped, "o"), node("OptionalGetElement", ["o"], ["y"])], both[:2])

step = [node("Cast", ["i"], ["f"], to=TensorProto.FLOAT), node("Add", ["v", "f"], ["next"]), node("Neg", ["next"], ["item"])]
results = ["next", floats("item", [2])]
counts = [{"n": np.int64(n), "c": flag, "x": random(2)} for n, flag in [(3, YES), (0, YES), (-1, YES), (2, NO), (1, YES)]]
case("Loop/count", [loop(["n", "c", "x"], ["y", "all"], step, [floats("v")], ["same", *results])], counts)
counted = loop(["n", "", "x"], ["y", "all"], step, [floats("v")], ["same", "next", "item"], shape=[1])
case("Loop/counter-of-one-axis", [counted], {"x": random()}, {"n": np.int64([4])}, opset=11)
test = [*step, node("Less", ["i", "stop"], ["more"])]
stops = [{"stop": np.int64(stop), "c": flag, "x": random(2)} for stop, flag in [(2, YES), (9, YES), (0, YES), (3, NO)]]
for name, inputs in [("condition", ["", "c"]), ("both", ["n", "c"]), ("neither", ["", ""]), ("endless-count", ["far", "c"])]:
    limits = {key: np.int64(value) for key, value in [("n", 5), ("far", 2**63 - 1)] if key in inputs}
    case(f"Loop/{name}", [loop([*inputs, "x"], ["y", "all"], test, [floats("v")], ["more", *results])], stops, limits)
grow = [node("Concat", ["v", "x"], ["next"], axis=0)]
case("Loop/growing", [loop(["n", "", "x"], ["y"], grow, [floats("v")], ["same", "next"])], lengths(1, 2, 3, 4, 5, n=np.int64(2)))
inner = loop(["i", "", "v"], ["next"], [node("Add", ["u", "x"], ["sum"])], [floats("u")], ["same", "sum"], index="j")
case("Loop/nested", [loop(["n", "", "x"], ["y"], [inner], [floats("v")], ["same", "next"])], lengths(2), {"n": np.int64(4)})
uneven = loop(["n", "", "x"], ["y", "all"], [*grow, node("Neg", ["next"], ["item"])], [floats("v")], ["same", "next", "item"])
case("Loop/uneven-items", [uneven], lengths(1), {"n": np.int64(2)}, why="the stacked values differ in shape")

sums = [node("Add", ["v", "a"], ["sum"]), node("Mul", ["sum", "b"], ["next"]), node("Neg", ["next"], ["item"])]
scanned = body(sums, map(floats, "vab"), ["next", "item", "sum"])
scan = lambda inputs, **attributes: [node("Scan", inputs, ["y", "p", "q"], body=scanned, num_scan_inputs=2, **attributes)]
case("Scan/open", scan(["h", "x", "x"]), lengths(3, 5, 1, h=random(2)), opset=9)
turned = {"scan_input_axes": [0, -1], "scan_input_directions": [1, 0], "scan_output_axes": [-1, 1], "scan_output_directions": [0, 1]}
case("Scan/axes", scan(["h", "x", "z"], **turned), {"h": random(2, 3), "x": random(4, 2, 3), "z": random(2, 3, 4)})
case("Scan/uneven", scan(["h", "x", "z"]), {"h": random(2), "x": random(3, 2), "z": random(4, 2)}, why="the lengths differ")
batches = {"h": random(2, 2), "x": random(2, 3, 2), "z": random(2, 3, 2)}
case("Scan/batches", scan(["", *batches], directions=[0, 1]), batches, opset=8)
case("Scan/batch-lengths", scan(["n", *batches], directions=[1, 0]), {**batches, "n": np.int64([2, 3])}, opset=8)

three = {"x": random(1, 2), "z": random(2, 2), "w": random(3, 2)}
construct = node("SequenceConstruct", [*three], ["s"])
edits = [
    node("SequenceEmpty", [], ["e"]),
    node("SequenceInsert", ["e", "x"], ["a"]),
    node("SequenceInsert", ["a", "z", "zero"], ["b"]),
    node("SequenceInsert", ["b", "w", "last"], ["c"]),
    node("SequenceErase", ["c", "zero"], ["s"]),
    node("SequenceErase", ["c"], ["t"]),
    node("SequenceLength", ["t"], ["count"]),
    node("SequenceAt", ["t", "last"], ["end"]),
]
case("SequenceInsert/edits", [*edits, join], three, outputs=["y", "count", "end"])
at = node("SequenceAt", ["s", "p"], ["y"])
case("SequenceAt/fed", [construct, at], [{**three, "p": np.int32(p)} for p in (0, 1, 2, -3, -1)])
case("SequenceAt/fed-outside", [construct, at], {**three, "p": np.int64(3)}, why="there are three items")
case("SequenceAt/outside", [construct, at], three, {"p": np.int64(-4)}, why="there are three items")
erase = [node("SequenceConstruct", [*three], ["t"]), node("SequenceErase", ["t", "p"], ["s"]), join]
case("SequenceErase/fed", erase, {**three, "p": np.int64(0)}, why="the position is not known at load")
case("ConcatFromSequence/new-axis", [*pair("x", "x", "s"), node("ConcatFromSequence", ["s"], ["y"], axis=-1, new_axis=1)], lengths(3))

picks = [node("SequenceAt", ["s", key], [f"at_{key}"]) for key in ("one", "last")] + [node("SequenceLength", ["s"], ["count"])]
for name, sizes, attributes in [("slices", None, {"keepdims": 0}), ("unbind", 1, {"keepdims": 0}), ("kept", None, {}), ("chunks", 2, {})]:
    given = {"sizes": np.int64(sizes)} if sizes else {}
    nodes = [node("SplitToSequence", ["x", *given], ["s"], **attributes), *picks]
    case(f"SplitToSequence/{name}", nodes, lengths(5, 4, 7), given, outputs=["at_one", "at_last", "count"])
nodes = [node("SplitToSequence", ["x", "sizes"], ["s"], axis=-2), *picks]
case("SplitToSequence/sizes", nodes, lengths(5), {"sizes": np.int64([1, 0, 4])}, outputs=["at_one", "at_last", "count"])
runs = [{"x": random(5, 2), "sizes": np.int32(sizes)} for sizes in ([2, 3], [1, 3, 1])]
case("SplitToSequence/fed-sizes", nodes, runs, outputs=["at_one", "at_last", "count"])
case("SplitToSequence/wrong-sizes", nodes, {"x": random(5, 2), "sizes": np.int64([2, 2])}, why="they do not add up")
for name, keeps, attributes in [("stacked", 0, {"axis": 1, "new_axis": 1}), ("across", 1, {"axis": 1}), ("back", 1, {"axis": 0})]:
    nodes = [node("SplitToSequence", ["x"], ["s"], keepdims=keeps), node("ConcatFromSequence", ["s"], ["y"], **attributes)]
    case(f"ConcatFromSequence/{name}", nodes, lengths(3, 4))


def build(name, nodes, runs, first=(), **attributes):
    """A loop over the rows of x, whose nodes make "longer" out of "list"."""
    before = [
        node("SplitToSequence", ["x"], ["rows"], keepdims=0),
        node("SequenceLength", ["rows"], ["n"]),
        node("SequenceConstruct" if first else "SequenceEmpty", first, ["begun"]),
    ]
    nodes = [node("SequenceAt", ["rows", "i"], ["row"]), *nodes]
    rounds = loop(["n", "", "begun"], ["s"], nodes, [listed("list")], ["same", "longer"])
    case(name, [*before, rounds, node("ConcatFromSequence", ["s"], ["y"], **attributes)], runs)


append = lambda item, output="longer": node("SequenceInsert", ["list", item], [output])
build("Loop/list-stacked", [append("row")], lengths(3, 5, 1), axis=1, new_axis=1)
repeated = [node("Unsqueeze", ["i", "axes"], ["times"]), node("Tile", ["row", "times"], ["item"]), append("item")]
build("Loop/list-uneven", repeated, lengths(3, 4), axis=0)
running = [node("SequenceAt", ["list", "last"], ["before"]), node("Add", ["before", "row"], ["item"]), append("item")]
build("Loop/list-read", running, lengths(3, 4, h=random(2)), ["h"], axis=0, new_axis=1)
maybe = [node("Greater", ["i", "zero"], ["keeps"]), branch("keeps", [append("row", "a")], [node("Identity", ["list"], ["b"])], "longer")]
build("Loop/list-in-branch", maybe, lengths(3, 4), axis=0)

mapping = lambda: node("SequenceMap", ["t", "h"], ["s"], body=body([node("Add", ["a", "b"], ["sum"])], map(floats, "ab"), [floats("sum")]))
case("SequenceMap/known", [node("SequenceConstruct", [*three], ["t"]), mapping(), join], {**three, "h": random(2)})
case("SequenceMap/open", [node("SplitToSequence", ["x"], ["t"]), mapping(), join], lengths(2, 3, h=random(2)))

optionals = [
    node("Optional", ["x"], ["some"]),
    node("Optional", [], ["none"], type=floats("").type),
    node("OptionalHasElement", ["some"], ["has"]),
    node("OptionalHasElement", ["none"], ["lacks"]),
    node("OptionalGetElement", ["some"], ["y"]),
]
case("Optional/known", optionals, lengths(2), outputs=["has", "lacks", "y"], opset=18)
case("OptionalGetElement/empty", [optionals[1], node("OptionalGetElement", ["none"], ["y"])], lengths(2), why="it is empty")


def function(name, nodes, **attributes):
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("own", 1)]
    return helper.make_function("own", name, ["u"], nodes[-1].output, nodes, opsets, **attributes)


def referring(own, name, to):
    own.attribute.append(AttributeProto(name=name, ref_attr_name=to, type=AttributeProto.FLOAT))
    return own


call = lambda name, input, output, **attributes: node(name, [input], [output], domain="own", **attributes)
leaky = lambda output: referring(node("LeakyRelu", ["u"], [output]), "alpha", "slope")
leak = function("Leak", [leaky("v")], attribute_protos=[helper.make_attribute("slope", 0.5)])
twice = function("Twice", [referring(call("Leak", "u", "t"), "slope", "first"), call("Leak", "t", "v")], attributes=["first"])
case("Function/nested", [call("Twice", "x", "t", first=0.1), call("Leak", "t", "y", slope=3.0)], lengths(4), functions=[leak, twice])
case("Function/unset", [call("Bare", "x", "y")], lengths(4), functions=[function("Bare", [leaky("v")], attributes=["slope"])])
always = node("Constant", [], ["c"], value=helper.make_tensor("", TensorProto.BOOL, [], [1]))
inside = function("Inside", [always, branch("c", [leaky("a")], [node("Neg", ["u"], ["b"])], "v")], attributes=["slope"])
case("Function/reference-in-branch", [call("Inside", "x", "y", slope=0.3)], lengths(4), functions=[inside])
case("Function/recursive", [call("Again", "x", "y")], lengths(1), functions=[function("Again", [call("Again", "u", "v")])], why="it calls itself")

cases.write()
