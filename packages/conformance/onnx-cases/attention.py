import numpy as np
from record import Family

cases = Family(__file__)
random = cases.random
MICROSOFT = {"": 21, "com.microsoft": 1}

# Each run's batch, number of new tokens and length of the past.
RUNS = [(1, 3, 0), (1, 2, 3), (2, 1, 4)]
each = lambda make, runs=RUNS: [make(*run) for run in runs]
tokens = lambda width, runs=RUNS: each(lambda batch, new, _: random(batch, new, width), runs)
cache = lambda heads, size, runs=RUNS: each(lambda batch, _, past: random(batch, heads, past, size), runs)


def standard(name, inputs, outputs=1, opset=23, oracle="reference", why=None, **attributes):
    cases.op(f"Attention/{name}", inputs, (), outputs, attributes, opset=opset, oracle=oracle, why=why)


def microsoft(name, inputs, constant=(), outputs=1, why=None, **attributes):
    cases.op(f"com.microsoft.{name}", inputs, constant, outputs, attributes, opset=MICROSOFT, why=why)


heads = lambda: [random(2, 2, 3, 2), random(2, 1, 4, 2), random(2, 1, 4, 3)]
decoder = [tokens(8), tokens(4), tokens(6), None, cache(2, 2), cache(2, 3)]
standard("cached", decoder, 3, oracle="onnxruntime", q_num_heads=4, kv_num_heads=2, is_causal=1)
standard("capped", [*heads(), random(2, 1, 3, 4)], oracle="onnxruntime", softcap=1.5, scale=0.9)
standard("hidden-row", [*heads(), np.array([[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 0, 0]], bool)], 4, qk_matmul_output_mode=3)
standard("short-mask", [*heads(), random(3, 2)], opset=24)
standard("padded", [*heads(), None, None, None, np.int64([2, 4])], opset=24, is_causal=1)
standard("window", [*heads(), None, None, None, np.int64([4, 3])], opset=25, left_window_size=1, right_window_size=1)
for mode in range(3):
    standard(f"scores-{mode}", [*heads(), random(2, 3, 4)], 4, 25, qk_matmul_output_mode=mode, softcap=2.0 * bool(mode))
standard("scores-unclear", [*heads(), random(3, 4)], 4, qk_matmul_output_mode=1, why="releases of ONNX differ on it")
standard("uneven-groups", [random(1, 3, 2, 2), random(1, 2, 2, 2), random(1, 2, 2, 2)], why="3 heads make no 2 groups")
standard("wide-mask", [*heads(), random(2, 3, 3, 4)], why="the mask has more heads than the query")

positions = each(lambda batch, new, past: past + np.arange(batch * new).reshape(batch, new))
tables = lambda pairs: [random(9, pairs), random(9, pairs)]
rotary = lambda name, inputs, constant=(), why=None, **attributes: cases.op(
    f"RotaryEmbedding/{name}", inputs, constant, attributes=attributes, opset=23, why=why
)
rotary("open", [tokens(12), *tables(2), positions], [1, 2], num_heads=2, rotary_embedding_dim=4)
rotary("interleaved", [random(2, 3, 2, 6), random(2, 2, 3), random(2, 2, 3)], interleaved=1)
rotary("outside", [random(1, 1, 1, 4), *tables(2), np.int64([[9]])], why="the tables have 9 rows")
microsoft("RotaryEmbedding/whole-heads", [tokens(8), positions, *tables(2)], [2, 3])
microsoft("RotaryEmbedding/offset", [random(2, 2, 3, 6), np.int64([4]), *tables(2)], num_heads=2, rotary_embedding_dim=4, interleaved=1)


def grouped(name, runs=RUNS, lengths=None, packed=False, more=(), spare=0, why=None, **attributes):
    parts = [tokens(64, runs), None, None] if packed else [tokens(width, runs) for width in (16, 8, 8)]
    counts, size = ({"num_heads": 2, "kv_num_heads": 1}, 16 if packed else 8)
    past = [cache(1, size, [(batch, new, old + spare) for batch, new, old in runs]) for _ in range(2)]
    lengths = lengths or each(lambda batch, new, old: np.full(batch, old + new - 1, "int32"), runs)
    totals = each(lambda _, new, old: np.int32(old + new), runs)
    microsoft(f"GroupQueryAttention/{name}", [*parts, *past, lengths, totals, *more], (), 3, why, **counts, **attributes)


grouped("steps")
grouped("packed-rotary", RUNS[:2], packed=True, more=[random(5, 8), random(5, 8)], do_rotary=1)
grouped("uneven-rows", [(2, 1, 3)], [np.int32([1, 3])], local_window_size=2, softcap=1.0, smooth_softmax=1)
grouped("roomy-cache", [(1, 2, 1)], spare=3, more=[None, None, None, random(1, 2, 2, 3), random(2)], scale=0.2)
ids = each(lambda batch, new, _: random(batch, new, dtype="int64", low=0, high=3))
grouped("positions", packed=True, more=[random(5, 8), random(5, 8), ids], do_rotary=1, rotary_interleaved=1)
grouped("beyond-the-cache", [(1, 1, 2)], [np.int32([7])], why="the past is shorter than seqlens_k says")

seen = each(lambda batch, new, past: (np.arange(batch * (past + new)).reshape(batch, -1) % 3 != 1).astype("int32"))
inputs = [tokens(4), tokens(4), tokens(4), random(12), seen, None, cache(2, 2), cache(2, 2)]
microsoft("MultiHeadAttention/cached", inputs, [3], 3, num_heads=2, unidirectional=1)
inputs = [random(2, 3, 4), random(2, 2, 4, 2), random(2, 2, 4, 2), random(12), np.int32([2, 4]), random(1, 2, 3, 4)]
microsoft("MultiHeadAttention/cross", inputs, num_heads=2, mask_filter_value=-3.0)
microsoft("MultiHeadAttention/one-query", [random(1, 1, 4), random(1, 3, 4), random(1, 3, 4)], num_heads=2, unidirectional=1)
microsoft("MultiHeadAttention/packed", [random(1, 2, 2, 3, 2)], num_heads=2, why="packed inputs are not read")
past = each(lambda batch, _, old: random(2, batch, 2, old, 2))
microsoft("Attention/cached", [tokens(3), random(3, 12), random(12), seen, past], [1, 2], 2, num_heads=2, unidirectional=1)
inputs = [random(2, 4, 3), random(3, 14), random(14), np.int32([4, 3, 1, 0]), None, random(2, 1, 4, 4)]
microsoft("Attention/bounds", inputs, [1, 2], num_heads=2, qkv_hidden_sizes=[4, 4, 6])

cases.write()
