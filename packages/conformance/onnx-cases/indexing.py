import numpy as np
from record import Family

cases = Family(__file__)
random, op = cases.random, cases.op
ints = lambda values: np.array(values, np.int64)
words = np.array([["b", "", "b"], ["a", "é", "a"]], object)
rows = lambda *sizes: [random(size, 3) for size in sizes]

op("Gather/strings", [words, ints([[-1, 0]])], attributes={"axis": 1})
op("Gather/nothing", [random(0, 2), ints([])])
op("GatherElements/open", [rows(2, 3, 5), ints([[-1, 0], [1, 1], [0, -2]])])
op("GatherElements/strings", [words, np.int32([[2], [1]])], attributes={"axis": -1})
op("GatherElements/outside", [random(2, 2), ints([[0, 2]])], why="an index is past the axis")
op("GatherND/open", [rows(2, 4, 5), ints([[-1, 2], [1, -3]])])
op("GatherND/batches", [random(2, 3, 2), ints([[[2], [-3]], [[1], [0]]])], attributes={"batch_dims": 1})
op("GatherND/outside", [random(2, 3), ints([[2, 0]])], why="an index is past its own axis")

op("Scatter/old", [random(2, 3), ints([[2, 0]]), random(1, 2)], attributes={"axis": 1}, opset=9)
op("ScatterND/open", [rows(3, 4, 6), ints([[-1], [0]]), random(2, 3)], [1])
op("ScatterND/strings", [words, ints([[1, 1]]), np.array(["x"], object)])
op("ScatterND/nothing", [random(2), np.zeros((0, 1), np.int64), random(0)])
op("ScatterND/outside", [random(2), ints([[-3]]), random(1)], why="an index is before the axis")
for reduction in ["add", "mul", "max", "min", "mean"]:
    settings = {"attributes": {"reduction": reduction}, **({"opset": 29, "oracle": "reference"} if reduction == "mean" else {})}
    op(f"ScatterND/{reduction}", [random(3, 5), ints([[1], [1], [0]]), random(3, 5)], **settings)
    data, updates = (random(size, dtype="int32", low=-9, high=9) for size in (3, 4))
    op(f"ScatterElements/{reduction}", [data, ints([2, -1, 0, 2]), updates], **settings)
cache = [random(2, 1, 4, 2), random(2, 1, 2, 2)]
op("TensorScatter/start", cache, opset=24)
op("TensorScatter/circular", [*cache, ints([3, 9])], attributes={"mode": "circular"}, opset=24)
op("TensorScatter/past-the-end", [*cache, ints([0, 3])], opset=24, why="the update does not fit")

op("OneHot/open", [[ints([0, -1, 5]), ints([1, 2])], ints(3), np.float32([2, 7])], [1], attributes={"axis": 0})
op("OneHot/strings", [ints([1, 0]), ints([2]), np.array(["no", "yes"], object)])
op("OneHot/floats", [np.float32([1, 0]), np.float32(2), np.float32([0, 1])])
op("TopK/attribute", [random(2, 5)], outputs=2, attributes={"k": 2}, opset=9)
op("TopK/open", [rows(3, 4, 7), ints([2])], [1], outputs=2, attributes={"axis": 0})
for dtype in ["int64", "float64", "uint8"]:
    op(f"TopK/least-{dtype}", [random(9, dtype=dtype, low=0, high=4), ints([4])], outputs=2, attributes={"largest": 0}, oracle="onnxruntime" if dtype != "uint8" else "reference")
op("TopK/none", [random(2, 2), ints([0])], outputs=2)
op("TopK/too-many", [random(2), ints([3])], outputs=2, why="there are only 2")

op("Compress/flat", [random(2, 3), [np.array([0, 1, 1, 0], bool), np.zeros(4, bool)]])
op("Compress/axis", [words, np.array([1, 0, 1], bool)], attributes={"axis": -1})
op("NonZero/matrix", [[random(2, 3, dtype="int32", low=0), np.zeros((2, 3), np.int32)]])
op("NonZero/scalar", [np.float32(2)])
op("Unique/first-seen", [random(2, 5, dtype="int64")], outputs=4, attributes={"sorted": 0})
op("Unique/columns", [words], outputs=4, attributes={"axis": 1})

boxes, scores = random(2, 9, 4, low=0, high=1), random(2, 2, 9, low=0, high=1)
for name, attributes in [("corners", {}), ("centres", {"center_point_box": 1})]:
    op(f"NonMaxSuppression/{name}", [boxes, scores, ints([4]), np.float32([0.2]), [np.float32([0.3]), np.float32([2])]], attributes=attributes)
op("NonMaxSuppression/no-thresholds", [boxes, scores - 1, ints([9])], [2])
op("NonMaxSuppression/no-limit", [boxes, scores])

cases.write()
