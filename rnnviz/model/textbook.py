"""The plain RNN and backpropagation through time (BPTT), with nothing else in the way.

    s_t = tanh(U x_t + W s_{t-1})     the state, which starts from zero
    ô_t = softmax(V s_t)              the prediction
    E_t = -ln ô_t[y_t]                the loss at step t

`x` and `y` are lists of token ids: x[t] is read at step t, and y[t] is the token that comes next.
There are C tokens and H units, so U is (H, C), W is (H, H) and V is (C, H). In the equations a
token is a one-hot vector, so U x_t is just the column U[:, x[t]]. In the code, ô is written `o`.
"""

import numpy as np

Array = np.ndarray


def forward(U: Array, W: Array, V: Array, x: list[int]) -> tuple[Array, Array]:
    """The states s and the predictions ô, with a row for each step."""
    # s has one extra row, which stays zero. At t = 0, s[t - 1] is s[-1], which is that last row.
    s = np.zeros((len(x) + 1, len(W)))
    o = np.zeros((len(x), len(V)))
    for t in range(len(x)):
        s[t] = np.tanh(U[:, x[t]] + W @ s[t - 1])
        z = V @ s[t]
        exps = np.exp(z - z.max())  # the shift cancels in the softmax, and prevents overflow
        o[t] = exps / exps.sum()
    return s, o


def loss(U: Array, W: Array, V: Array, x: list[int], y: list[int]) -> float:
    """E, the sum of every step's loss."""
    _, o = forward(U, W, V, x)
    return float(sum(-np.log(o[t, y[t]]) for t in range(len(x))))


def chain_rule(U: Array, W: Array, V: Array, x: list[int], y: list[int], t: int) -> Array:
    """∂E_t/∂W = Σ_k ∂E_t/∂ô_t · ∂ô_t/∂s_t · ∂s_t/∂s_k · ∂s_k/∂W, one factor to a line."""
    s, o = forward(U, W, V, x)
    dE_do = np.zeros(len(V))  # (C,). E_t depends only on the true token's probability.
    dE_do[y[t]] = -1 / o[t, y[t]]
    do_dst = (np.diag(o[t]) - np.outer(o[t], o[t])) @ V  # (C, H): through the softmax, then V
    dE_dW = np.zeros_like(W)
    for k in range(t + 1):
        dst_dsk = np.eye(len(W))  # (H, H). This product is what vanishes or explodes.
        for j in range(t, k, -1):
            dst_dsk = dst_dsk @ np.diag(1 - s[j] ** 2) @ W  # times ∂s_j/∂s_{j-1}
        # (H, H, H): entry [i, j, m] is how unit i of s_k changes with W[j, m]. It treats s_{k-1}
        # as a constant, because W's effect on s_{k-1} is counted in the terms of smaller k.
        dsk_dW = np.multiply.outer(np.diag(1 - s[k] ** 2), s[k - 1])
        dE_dW += np.tensordot(dE_do @ do_dst @ dst_dsk, dsk_dW, axes=1)
    return dE_dW


def bptt(U: Array, W: Array, V: Array, x: list[int], y: list[int]) -> tuple[Array, Array, Array]:
    """∂E/∂U, ∂E/∂W and ∂E/∂V. One sweep back does the chain rule for every loss at once."""
    s, o = forward(U, W, V, x)
    dU = np.zeros_like(U)
    dW = np.zeros_like(W)
    dV = np.zeros_like(V)
    from_later = np.zeros(len(W))  # what the later losses send back to s_t
    for t in reversed(range(len(x))):
        error = o[t].copy()
        error[y[t]] -= 1  # ∂E_t/∂z = ô_t - y_t, where y_t is one-hot
        dV += np.outer(error, s[t])
        ds = V.T @ error + from_later  # ∂E/∂s_t
        delta = ds * (1 - s[t] ** 2)  # back through tanh
        dW += np.outer(delta, s[t - 1])
        dU[:, x[t]] += delta
        from_later = W.T @ delta
    return dU, dW, dV


def sgd_step(U: Array, W: Array, V: Array, x: list[int], y: list[int], rate: float) -> None:
    """Moves each weight a little way against its gradient, in place."""
    dU, dW, dV = bptt(U, W, V, x, y)
    U -= rate * dU
    W -= rate * dW
    V -= rate * dV
