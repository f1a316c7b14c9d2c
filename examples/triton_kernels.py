"""Triton's matrix multiplication and attention, compiled by gpuc and run in its emulator.

python examples/triton_kernels.py [PROCESSOR]
"""

import sys

import gpuc.triton
import numpy as np
import triton
import triton.language as tl


@triton.jit
def matmul(out: tl.tensor, a: tl.tensor, b: tl.tensor, m: int, n: int, k: int, TILE: tl.constexpr) -> None:
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, 32):
        inner = start + tl.arange(0, 32)
        left = tl.load(a + rows * k + inner[None, :], (rows < m) & (inner[None, :] < k), 0)
        right = tl.load(b + inner[:, None] * n + columns, (inner[:, None] < k) & (columns < n), 0)
        total = tl.dot(left, right, total)
    tl.store(out + rows * n + columns, total, (rows < m) & (columns < n))


@triton.jit
def causal_attention(
    out: tl.tensor, q: tl.tensor, k: tl.tensor, v: tl.tensor, scale: float, DEPTH: tl.constexpr, TILE: tl.constexpr
) -> None:
    rows, features = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.arange(0, DEPTH)
    queries = tl.load(q + rows[:, None] * DEPTH + features[None, :])
    peak, mass = tl.full((TILE,), -float("inf"), tl.float32), tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, DEPTH), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * TILE, TILE):
        columns = start + tl.arange(0, TILE)
        scores = tl.dot(queries, tl.load(k + columns[None, :] * DEPTH + features[:, None])) * scale
        scores = tl.where(columns[None, :] <= rows[:, None], scores, -float("inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, decay = tl.exp(scores - higher[:, None]), tl.exp(peak - higher)
        values = tl.load(v + columns[:, None] * DEPTH + features[None, :])
        total = tl.dot(weights.to(tl.float16), values, total * decay[:, None])
        peak, mass = higher, mass * decay + tl.sum(weights, 1)
    tl.store(out + rows[:, None] * DEPTH + features[None, :], total / mass[:, None])


def main(processor: str = "gfx942") -> None:
    gpuc.triton.install(emulate=processor)
    random = np.random.default_rng(0)

    m, n, inner = 100, 80, 144
    a, b = random.standard_normal((m, inner)).astype(np.float16), random.standard_normal((inner, n)).astype(np.float16)
    product = np.empty((m, n), np.float32)
    matmul[triton.cdiv(m, 64), triton.cdiv(n, 64)](product, a, b, m, n, inner, TILE=64)
    np.testing.assert_allclose(product, a.astype(float) @ b.astype(float), atol=1e-4)
    print(f"matrix multiplication matches NumPy on {processor}")

    tokens, depth = 128, 64
    q, k, v = random.standard_normal((3, tokens, depth)).astype(np.float16)
    attended = np.empty((tokens, depth), np.float32)
    causal_attention[(tokens // 64,)](attended, q, k, v, depth**-0.5, DEPTH=depth, TILE=64)
    weights = np.tril(np.exp(q.astype(float) @ k.astype(float).T * depth**-0.5))
    np.testing.assert_allclose(attended, weights / weights.sum(1, keepdims=True) @ v.astype(float), atol=2e-3)
    print(f"attention matches NumPy on {processor}")


if __name__ == "__main__":
    main(*sys.argv[1:])
