import numpy as np
from record import Family

cases = Family(__file__)
random = cases.random
# Unless a length is a power of two, ONNX Runtime's transforms are off by more than the allowed error.
EXACT = {"oracle": "reference"}

for length in [1, 2, 8, 11, 12, 35, 46]:
    cases.op(f"DFT/{length}", [random(2, length, 2)], **EXACT)
    cases.op(f"DFT/inverse-{length}", [random(1, length, 2)], attributes={"inverse": 1}, **EXACT)
for length in [4, 9, 13]:
    cases.op(f"DFT/one-sided-{length}", [random(7, 3, 1), np.int64(length), np.int64(0)], attributes={"onesided": 1}, **EXACT)
    inputs = [random(2, 5, 2), np.int64(length)]
    cases.op(f"DFT/real-signal-{length}", inputs, constant=[1], attributes={"onesided": 1, "inverse": 1}, **EXACT)
cases.op("DFT/real-signal", [random(2, 5, 2)], attributes={"onesided": 1, "inverse": 1})
cases.op("DFT/17", [random(1, 4, 2, 1)], opset=17)
cases.op("DFT/17-axis", [random(1, 2, 4, 1)], attributes={"axis": -2}, opset=17)
cases.op("DFT/open", [[random(count, 8, 1) for count in (2, 5, 3)]])
cases.op("DFT/parts", [random(1, 4, 3)], why="three parts to a number")
cases.op("DFT/last-axis", [random(1, 4, 2), None, np.int64(-1)], why="the last axis holds the parts")
cases.op("DFT/huge", [random(1, 4, 2), np.int64(2**40)], why="too long")

signals = [random(2, length, 1) for length in (30, 41, 20)]
cases.op("STFT/open", [signals, np.int64(6), random(20), np.int64(20)], constant=[1, 2, 3], **EXACT)
cases.op("STFT/no-window", [random(1, 20, 1), np.int64(5), None, np.int64(8)], constant=[1, 3])
cases.op("STFT/two-axes", [random(2, 20), np.int64(5), random(8)], constant=[1])
cases.op("STFT/complex", [random(1, 20, 2), np.int64(4), random(11)], attributes={"onesided": 0}, **EXACT | {"opset": 17})
cases.op("STFT/no-step", [random(1, 20, 1), np.int64(0), random(8)], why="a step of 0")
cases.op("STFT/short", [random(1, 7, 1), np.int64(2), random(8)], why="shorter than a frame")

for name in ["HannWindow", "HammingWindow", "BlackmanWindow"]:
    cases.op(f"{name}/periodic", [np.int64(9)], constant=[0])
    cases.op(f"{name}/symmetric", [np.int32(8)], attributes={"periodic": 0, "output_datatype": 11})
cases.op("HammingWindow/29", [np.int64(9)], opset=29, **EXACT)
cases.op("HammingWindow/29-weights", [np.int64(9)], attributes={"alpha": 0.6, "beta": 0.3}, opset=29, **EXACT)
cases.op("HannWindow/negative", [np.int64(-1)], why="a size below 0")

for name, bands, highest, why in [("wide", 4, 7600, None), ("narrow", 20, 4000, None), ("too-high", 20, 16000, "past the last term")]:
    inputs = [np.int64(bands), np.int64(32), np.int64(16000), np.float32(60), np.float32(highest)]
    cases.op(f"MelWeightMatrix/{name}", inputs, why=why)

cases.write()
