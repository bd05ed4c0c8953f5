import numpy as np
from record import Family

cases = Family(__file__)
random, op = cases.random, cases.op
ints = lambda *numbers: np.array(numbers, np.int64)
words = np.array([["a", "", "c"], ["d", "é", "f"]], object)
lengths = lambda *sizes: [random(1, 2, size) for size in sizes]
FAR = 2**63 - 1

for mode in ["constant", "edge", "reflect", "wrap"]:
    op(f"Pad/{mode}-open", [lengths(5, 6, 9), ints(0, 1, 3, 0, 0, 2)], [1], attributes={"mode": mode})
    op(f"Pad/{mode}-cut", [random(4, 5), ints(2, -1, -1, 2), None, ints(-1, 0)], attributes={"mode": mode})
op("Pad/wrap-wide", [random(3), ints(7, 10)], [1], attributes={"mode": "wrap"}, oracle="reference")
op("Pad/attributes", [random(2, 2)], attributes={"pads": [1, 0, 0, 2], "value": 1.5}, opset=10)
op("Pad/fed-value", [random(0, 2, dtype="int64"), ints(1, 0, 1, 1), np.int64(7)], [1])
op("Pad/strings", [words, ints(0, 1, 0, 2)], [1], attributes={"mode": "edge"}, oracle="reference")
op("Pad/cuts-too-much", [random(3), ints(-2, -2)], [1], why="the size would be negative")
op("Pad/edge-of-nothing", [random(0), ints(1, 0)], [1], attributes={"mode": "edge"}, why="there is no edge")
op("Pad/huge", [random(2), ints(2**40, 0)], [1], attributes={"mode": "wrap"}, why="the result is too large")
op("CenterCropPad/both", [random(5, 2, 3), ints(6, 2)], [1], attributes={"axes": [-1, 0]})
op("Crop/border", [random(1, 1, 4, 5)], attributes={"border": [1, 2, 0, 1]}, opset=7)
op("Crop/scale", [random(1, 1, 4, 5)], attributes={"border": [2, 1, 0, 0], "scale": [2, 3]}, opset=7)

op("Split/attribute", [random(2, 5)], outputs=2, attributes={"axis": -1, "split": [2, 3]}, opset=11)
op("Split/equal", [random(6, 1)], outputs=3, opset=13)
op("Split/fed", [words, ints(1, 0, 2)], outputs=3, attributes={"axis": 1})
op("Split/uneven-open", [lengths(7, 8, 9, 11)], outputs=3, attributes={"axis": 2, "num_outputs": 3})
op("Split/uneven-before-18", [random(5)], outputs=2, opset=13, why="5 makes no 2 equal parts")
op("Concat/empty-part", [random(2, 3), [random(2, 0), random(2, 2)], random(2, 1)], attributes={"axis": 1})

for mode in ["DCR", "CRD"]:
    op(f"DepthToSpace/{mode}", [[random(1, 8, 2, width) for width in (2, 3)]], attributes={"blocksize": 2, "mode": mode})
op("SpaceToDepth/DCR", [random(1, 2, 4, 2)], attributes={"blocksize": 2})
op("SpaceToDepth/CRD", [random(1, 2, 4, 2)], attributes={"blocksize": 2, "mode": "CRD"}, opset=28, oracle="reference")
op("SpaceToDepth/odd", [random(1, 1, 3, 2)], attributes={"blocksize": 2}, why="3 rows make no blocks of 2")

op("Slice/attributes", [random(3, 4)], attributes={"starts": [1], "ends": [99], "axes": [1]}, opset=9)
op("Slice/backwards", [lengths(4, 5, 7), ints(-2), ints(-FAR - 1), ints(2), ints(-2)], [1, 2, 3, 4])
op("Slice/backwards-from-outside", [random(3, 4), ints(-9, 2), ints(-9, FAR), ints(0, 1), ints(-1, -1)], [1, 2, 3, 4])
op("Slice/nothing", [random(3, 2), ints(7), ints(2)])
op("Reshape/zero", [lengths(2, 3), ints(0, -1)], [1])
op("Reshape/allowzero", [random(2, 0), ints(0, 5)], attributes={"allowzero": 1})
op("Squeeze/all", [random(1, 2, 1)])
op("Squeeze/attribute", [random(1, 2, 1)], attributes={"axes": [-1]}, opset=11)
op("Unsqueeze/axes", [random(2), ints(-1, 0)], [1])
op("Flatten/end", [random(2, 3)], attributes={"axis": 2})
op("Transpose/strings", [words])
op("Shape/part", [lengths(3, 4)], attributes={"start": -2, "end": 9})
op("Size/open", [lengths(3, 4, 0)])
op("Size/scalar", [random()])
op("Expand/both-ways", [random(2, 1), ints(2, 1, 3)])
op("Tile/strings", [words, ints(2, 1)], [1])
op("ReverseSequence/time-first", [random(4, 3), ints(4, 0, 2)])
op("ReverseSequence/too-long", [random(2, 1), ints(3)], why="a sequence is longer than its axis")

for name, dtype, bounds in [("empty", "int64", (5, 2, 1)), ("int16", "int16", (9, -3, -4)), ("float64", "float64", (0, 1, 0.3)), ("length", "float32", (0, 0.3, 0.1))]:
    op(f"Range/{name}", [np.array(bound, dtype) for bound in bounds])
op("Range/no-step", [np.int64(0), np.int64(3), np.int64(0)], why="it never ends")
op("ConstantOfShape/scalar", [ints()])
op("EyeLike/shifted", [[random(3, size) for size in (2, 5)]], attributes={"k": -1, "dtype": 7})

cases.write()
