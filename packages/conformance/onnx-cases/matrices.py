import numpy as np
from record import Family

cases = Family(__file__)
random, op = cases.random, cases.op

for dtype in ["float32", "float64", "int64"]:
    for name, a, b in [("dot", (3,), (3,)), ("row", (3,), (2, 3, 4)), ("column", (2, 2, 3), (3,)), ("stacks", (2, 1, 2, 3), (3, 3, 2)), ("no-depth", (2, 0), (0, 3))]:
        op(f"MatMul/{name}-{dtype}", [random(*a, dtype=dtype), random(*b, dtype=dtype)], oracle="reference" if 0 in a else "onnxruntime")
    open_rows = [random(3, size, dtype=dtype) for size in (2, 4, 1)]
    attributes = {"transA": 1, "transB": 1, "alpha": 2.0, "beta": -3.0}
    op(f"Gemm/{dtype}", [open_rows, random(2, 3, dtype=dtype), random(2, dtype=dtype)], [1, 2], attributes=attributes, oracle="reference" if dtype == "int64" else "onnxruntime")
op("MatMul/misfit", [random(2), random(3)], why="the lengths differ")
op("Gemm/no-bias", [random(2, 3), random(3, 2)])
op("Gemm/vector", [random(3), random(3, 2), random(2)], attributes={"transA": 1}, opset=29, oracle="reference")
both = {"": 17, "com.microsoft": 1}
op("com.microsoft.TransposeMatMul/first", [random(3, 2), random(3, 4)], attributes={"transA": 1}, opset=both)
op("com.microsoft.FusedMatMul/scaled", [random(2, 3, 2), random(2, 4, 3)], attributes={"transA": 1, "transB": 1, "alpha": 0.5}, opset=both)
op("com.microsoft.FusedGemm/leaky", [random(2, 3), random(3, 4), random(4)], [1, 2], attributes={"activation": "LeakyRelu", "activation_alpha": 0.2}, opset=both)

op("Trilu/open", [[random(2, size, size) for size in (2, 3, 5)]])
op("Trilu/fed-shift", [random(3, 4, dtype="int64"), [np.int64(-1), np.int64(2), np.int64(-(2**40))]], attributes={"upper": 0})
op("Trilu/bool", [np.ones((3, 5), bool), np.int64(1)], [1])
op("Det/stack", [random(2, 4, 4)])
op("Det/needs-pivots", [np.float32([[[0, 1], [2, 3]], [[0, 1], [0, 3]]])])
op("Det/not-square", [random(2, 3)], why="the matrix is not square")

for name, equation, *shapes in [
    ("attention", "bqhd, bkhd -> bhqk", (2, 3, 2, 2), (2, 2, 2, 2)),
    ("implicit", "bA,Ac", (2, 3), (3, 2)),
    ("ellipsis", "...ij,...j->i...", (2, 1, 2, 3), (1, 3, 3)),
    ("diagonal", "iji->j", (3, 2, 3)),
    ("outer", "i,j->ji", (2,), (3,)),
    ("three", "ab,bc,cda->d", (2, 3), (3, 2), (2, 4, 2)),
    ("scalar", ",i->", (), (3,)),
]:
    op(f"Einsum/{name}", [random(*shape) for shape in shapes], attributes={"equation": equation})
op("Einsum/open", [[random(size, 2, dtype="int32") for size in (2, 3, 5)], random(3, 2, dtype="int32")], attributes={"equation": "ij,kj->ki"})
op("Einsum/unknown-label", [random(2)], attributes={"equation": "i->j"}, why="no input has the axis j")
op("Einsum/misfit", [random(2), random(3)], attributes={"equation": "i,i"}, why="i has two sizes")

cases.write()
