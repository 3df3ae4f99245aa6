"""Prints kernels/math/log_shift_tables.inc: near-minimax rational approximations of the logarithm."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.optimize
from numpy.typing import NDArray

Vector = NDArray[np.floating[Any]]

# Shifts and the condition number that they cover. The first, third and fourth fit the default options.
TABLES = ((6, 1.1e3), (12, 1e6), (10, 2.7e6), (15, 2.5e10), (20, 2e12))


def fit(count: int, condition: float) -> tuple[float, Vector, Vector, float]:
    """Returns the largest error, the shifts, the weights and the constant."""
    x = np.geomspace(1 / condition, 1, 1200)
    emphasis = np.ones_like(x)

    def solve(log_shifts: Vector) -> tuple[Vector, Vector]:
        shifts = np.exp(log_shifts)
        basis = np.column_stack([-shifts / (x[:, None] + shifts), np.ones_like(x)])
        solution = np.linalg.lstsq(basis * emphasis[:, None], np.log(x) * emphasis, rcond=None)[0]
        return basis @ solution - np.log(x), solution

    def weighted_error(log_shifts: Vector) -> Vector:
        return solve(log_shifts)[0] * emphasis * 1e4

    log_shifts = np.linspace(-np.log(condition) - 1, 1, count)
    for _ in range(12):  # Lawson's reweighting turns least squares into minimax.
        log_shifts = scipy.optimize.least_squares(weighted_error, log_shifts).x
        error, solution = solve(log_shifts)
        emphasis *= np.sqrt(np.abs(error) / np.abs(error).max() + 0.05)
        emphasis /= emphasis.max()
    return float(np.abs(error).max()), np.exp(log_shifts), solution[:-1] * np.exp(log_shifts), float(solution[-1])


def main() -> None:
    print("// Written by tools/fit_log_shifts.py: count, condition, constant, shifts, weights.")
    for count, condition in TABLES:
        error, shifts, weights, constant = fit(count, condition)
        lists = ",\n ".join("{" + ", ".join(f"{v:.8e}F" for v in values) + "}" for values in (shifts, weights))
        print(f"// Largest error: {error:.1e}")
        print(f"{{{count}, {condition:.1e}, {constant:.8e}F,\n {lists}}},")


if __name__ == "__main__":
    main()
