from record import Family, node

cases = Family(__file__)
random = cases.random

for name, image, filter, attributes in [
    ("plain", (1, 3, 6, 7), (5, 3, 3, 3), {"pads": [1, 0, 2, 1]}),
    ("pointwise", (2, 5, 3, 3), (9, 5, 1, 1), {}),
    ("depthwise", (1, 6, 7, 7), (6, 1, 3, 3), {"group": 6, "strides": [2, 2], "auto_pad": "SAME_UPPER"}),
    ("multiplier", (1, 3, 5, 5), (6, 1, 2, 3), {"group": 3}),
    ("groups", (1, 6, 5, 5), (4, 3, 2, 2), {"group": 2, "auto_pad": "SAME_LOWER"}),
    ("dilated", (1, 2, 12), (3, 2, 3), {"dilations": [3], "kernel_shape": [3]}),
    ("volume", (1, 2, 3, 4, 5), (3, 2, 2, 2, 3), {"auto_pad": "VALID"}),
]:
    cases.op(f"Conv/{name}", [random(*image), random(*filter), random(filter[0])], constant=[1, 2], attributes=attributes)

for pad in ["SAME_UPPER", "SAME_LOWER"]:
    for taps in [2, 4]:
        signals = [random(1, 2, length) for length in (8, 9, 10)]
        attributes = {"auto_pad": pad, "strides": [2]}
        cases.op(f"Conv/open-{pad}-{taps}", [signals, random(3, 2, taps)], constant=[1], attributes=attributes)

statistics = {"gain": random(5), "bias": random(5), "mean": random(5), "variance": random(5, low=0.1)}
normalize = node("BatchNormalization", ["sums", *statistics], ["y"], epsilon=1e-3)
for name, bias, outputs in [("folded", ["b"], ["y"]), ("no-bias", [], ["y"]), ("read-twice", ["b"], ["y", "sums"])]:
    nodes = [node("Conv", ["x", "w", *bias], ["sums"]), normalize]
    weights = {"w": random(5, 3, 2, 2), "b": random(5), **statistics}
    cases.graph(f"BatchNormalization/{name}", nodes, {"x": random(1, 3, 4, 4)}, weights, outputs)
cases.op("BatchNormalization/fed", [random(2, 5, 3), *statistics.values()], opset=9)

cases.write()
