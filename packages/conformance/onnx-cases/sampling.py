"""Engines draw different samples, so these cases hold only what every engine must give."""
import numpy as np
from onnx import TensorProto
from record import Family, node

cases = Family(__file__)
random = cases.random


def moments(name, nodes, runs, **settings):
    """The mean and the mean square of some 100,000 samples, to six standard errors."""
    measure = [node("Mul", ["samples", "samples"], ["squares"]), node("ReduceMean", ["samples"], ["mean"]), node("ReduceMean", ["squares"], ["power"])]
    cases.graph(name, nodes + measure, runs, {"one": np.array(0.25, "float32")}, outputs=["mean", "power"], steps=0.03, **settings)


shapes = [{"shape": np.array([length, 331])} for length in (301, 302, 303)]
like = node("Expand", ["one", "shape"], ["like"])
for kind, attributes in [("Uniform", {"low": -2.0, "high": 1.0}), ("Normal", {"mean": 0.5, "scale": 0.7})]:
    moments(f"Random{kind}/moments", [node(f"Random{kind}", [], ["samples"], shape=[100001], seed=1.0, **attributes)], {})
    moments(f"Random{kind}Like/moments", [like, node(f"Random{kind}Like", ["like"], ["samples"], seed=2.0, **attributes)], shapes)
# ONNX Runtime gives 1 with the probability that is meant for 0.
np.random.seed(0)
moments("Bernoulli/moments", [like, node("Bernoulli", ["like"], ["samples"], seed=3.0)], shapes, oracle="reference")

cases.op("RandomUniformLike/range", [random(6)], attributes={"low": 5.0, "high": 6.0}, steps=1)
cases.op("RandomUniformLike/seeded", [random(6)], attributes={"seed": 0.0}, steps=1)
lengths = [random(length, dtype="int32") for length in (3, 6, 9)]
cases.op("RandomNormalLike/open", [lengths], attributes={"dtype": TensorProto.DOUBLE, "mean": 3.0, "scale": 1e-9})
cases.op("Bernoulli/certain", [np.array([0.0, 1, 1, 0])], attributes={"dtype": TensorProto.BOOL}, oracle="reference")
logits = np.array([[-200, 0, -200], [-200, -200, 5]], "float32")
cases.op("Multinomial/certain", [logits], attributes={"sample_size": 3, "dtype": TensorProto.INT64})

x, half, zero = random(2, 3), np.array(0.5, "float32"), np.array(0, "float32")
cases.op("Dropout/old", [x], attributes={"ratio": 0.3}, opset=7)
cases.op("Dropout/mask", [x, half, np.array(False)], constant=[1, 2], outputs=2)
cases.op("Dropout/fed", [x, [half, zero], [np.array(False), np.array(True)]], outputs=2)
cases.op("Dropout/training", [x, half, np.array(True)], constant=[1, 2], why="training")
cases.op("Dropout/fed-training", [x, half, np.array(True)], why="training")

cases.write()
