import numpy as np
from record import Family

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def layer(cases, name, sizes=((3, 2),), units=5, given="", fed="", settings=None, **attributes):
    """
    `sizes` holds each run's steps and batch. `given` has a letter for each optional input that is there, out of "blhcp".
    `fed` has those of "wrbp" that are no constants.
    """
    gates = GATES[name.split("/")[0]]
    directions = 2 if attributes.get("direction") == "bidirectional" else 1
    weights = lambda *shape: cases.random(directions, *shape, low=-2 / units**0.5, high=2 / units**0.5)
    turn = lambda array: array.swapaxes(0, 1).copy() if attributes.get("layout") else array
    states = lambda: [turn(cases.random(directions, batch, units)) for _, batch in sizes]
    inputs = {
        "x": [turn(cases.random(steps, batch, 3)) for steps, batch in sizes],
        "w": weights(gates * units, 3),
        "r": weights(gates * units, units),
        "b": weights(2 * gates * units),
        "l": [((steps - np.arange(batch)) % (steps + 1)).astype("int32") for steps, batch in sizes],
        "h": states(),
        **({"c": states(), "p": weights(3 * units)} if gates == 4 else {}),
    }
    values = [value if key in "xwr" + given else None for key, value in inputs.items()]
    constant = [i for i, key in enumerate(inputs) if key in "wrbp" and key not in fed]
    cases.op(name, values, constant, 3 if gates == 4 else 2, {"hidden_size": units, **attributes}, **(settings or {}))


if __name__ == "__main__":
    cases = Family(__file__)
    for operator in GATES:
        layer(cases, f"{operator}/bare", settings={"opset": 7})
        layer(cases, f"{operator}/reverse-fed", units=3, given="bh", fed="wrb", direction="reverse", clip=0.7)
        layer(cases, f"{operator}/open-lengths", [(2, 4), (5, 3), (1, 1)], 2, "blhcp", direction="bidirectional")
        layer(cases, f"{operator}/batch-first", given="bhc", layout=1, settings={"oracle": "reference"})
    layer(cases, "LSTM/coupled", units=4, given="bhcp", input_forget=1)
    layer(cases, "GRU/reset-after", units=9, given="bh", linear_before_reset=1, direction="bidirectional")
    layer(cases, "RNN/rows-share-weights", [(2, 5)], 64, "lh")
    functions = ["HardSigmoid", "LeakyRelu", "Softsign", "Sigmoid", "Elu", "ScaledTanh"]
    parameters = {"activation_alpha": [0.3, 0.1, 0.8, 1.5], "activation_beta": [0.4, 0.6]}
    layer(cases, "LSTM/functions", given="b", direction="bidirectional", activations=functions, **parameters)
    functions = ["Affine", "ThresholdedRelu", "Softplus", "Relu"]
    parameters = {"activation_alpha": [0.1, 0.2], "activation_beta": [0.4]}
    layer(cases, "GRU/functions", given="b", direction="bidirectional", activations=functions, **parameters)
    layer(cases, "RNN/unknown-function", activations=["Swish"], settings={"why": "there is no such activation"})
    layer(cases, "GRU/few-functions", activations=["Tanh"], settings={"why": "a GRU has two activations"})
    tensors = [cases.random(2, 1, 3), cases.random(1, 2, 3), cases.random(1, 2, 2), None, np.int32([3])]
    cases.op("RNN/long-length", tensors, attributes={"hidden_size": 2}, why="the length is more than the steps")
    cases.write()
