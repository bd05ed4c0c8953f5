"""Weights of four bits that are codes for floats."""
from record import Family

cases = Family(__file__)
random = cases.random
NAME = "com.microsoft.MatMulBnb4"


def operands(rows, depth, columns, block_size=16):
    count = depth * columns
    return [rows, random((count + 1) // 2, dtype="uint8", low=0, high=256), random(-(-count // block_size), low=0.5)]


for kind, label in enumerate(["fp4", "nf4"]):
    attributes = {"K": 32, "N": 8, "block_size": 16, "quant_type": kind}
    cases.op(f"{NAME}/{label}", operands([random(2, 3, 32), random(1, 5, 32)], 32, 8), [1, 2], attributes=attributes)
attributes = {"K": 7, "N": 5, "block_size": 16, "quant_type": 1}
packed = operands(random(3, 7), 7, 5)
cases.op(f"{NAME}/short-last-block", packed, [1, 2], attributes=attributes)
cases.op(f"{NAME}/fed", packed, attributes=attributes)
cases.op(f"{NAME}/too-few-weights", packed, [1, 2], attributes=attributes | {"N": 2**40}, why="N does not fit the weights")
cases.op(f"{NAME}/unknown-codes", packed, [1, 2], attributes=attributes | {"quant_type": 2}, why="there is no quant_type 2")

cases.write()
