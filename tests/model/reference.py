"""The equations written plainly, one vector at a time, sharing no code with the product."""

import numpy as np


def sigmoid(a):
    return 1 / (1 + np.exp(-a))


def step(cell, p, token, state):
    s, c = state
    x = p["vectors"][token] if "vectors" in p else np.arange(len(p["V"])) == token
    from_input, from_state = p["U"] @ x + p.get("b_s", 0), p["W"] @ s
    a = from_input + from_state
    if cell == "tanh":
        return np.tanh(a), c
    if cell == "relu":
        return a * (a.real > 0), c
    if cell == "lstm":
        i, f, g, o = np.split(a, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        return sigmoid(o) * np.tanh(c), c
    r, z, _ = np.split(sigmoid(a), 3)
    n = np.tanh(np.split(from_input, 3)[2] + r * (np.split(from_state, 3)[2] + p.get("b_n", 0)))
    return (1 - z) * n + z * s, c


def loss(cell, p, inputs, targets, scored, start, truncate=None, fixed=None):
    """Σ E_t. Steps more than `truncate` before t use the `fixed` weights, so pass no gradient."""
    total = 0
    for t in np.flatnonzero(scored):
        state = start[0], start[-1]
        for k in range(t + 1):
            dropped = truncate is not None and k < t - truncate
            state = step(cell, fixed if dropped else p, inputs[k], state)
        z = p["V"] @ state[0] + p.get("b_o", 0)
        total += np.log(np.exp(z).sum()) - z[targets[t]]
    return total
