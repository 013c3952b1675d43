"""The cells without W in PyTorch, one vector at a time, sharing no code with the product."""

import pytest

torch = pytest.importorskip("torch")


def mingru(p, a, state, erased=1):
    a_z, a_n = a.chunk(2)
    (s,) = state or (0,)
    return ((1 - erased * a_z.sigmoid()) * s + a_z.sigmoid() * a_n,)


def lru(p, a, state):
    factor = torch.complex(-p("nu").exp(), p("theta").exp()).exp()
    _, h = state or (0, 0)
    h = factor * h + (1 - factor.abs() ** 2).sqrt() * torch.complex(*a.chunk(2))
    return torch.cat((h.real, h.imag)).tanh(), h


def delta(p, a, state):
    q, k, v, beta = a.chunk(4)
    _, S, key = state or (0, 0 * k.outer(k), 0 * k)
    S = S + torch.outer(beta.sigmoid() * (v - S @ key), key)
    return S @ q / (q @ q + 1e-12).sqrt(), S, k / (k @ k + 1e-12).sqrt()


STEPS = {"mingru": mingru, "mingru-signed": lambda *x: mingru(*x, 2), "lru": lru, "delta": delta}


def chain(cell, p, x, state=None):
    """Every s, and the last whole state. `p` gives a parameter by its name."""
    states = []
    for a in x @ p("U").T + p("b_s"):
        state = STEPS[cell](p, a, state)
        states.append(state[0])
    return torch.stack(states), state
