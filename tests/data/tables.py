"""A small labelled table, to which a test adds the columns that it is about."""

import numpy as np

N = 60
BASE = {"x": np.linspace(0.5, 9.5, N), "y": ["a", "b"] * (N // 2)}


def cycle(*cells):
    return [cells[i % len(cells)] for i in range(N)]
