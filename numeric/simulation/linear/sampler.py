"""The sampler of the linear rules that are fitted on data: `RawData` with compiled draws, controls and a cost."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from numeric.arrays import Array, Mask
from numeric.errors import InputError, UnsupportedError
from numeric.estimators import Average
from numeric.estimators.schemes import refit_counts
from numeric.fitters import fitter_of
from numeric.fitters.normal import NormalFitter
from numeric.fitters.normal_compiled import CompiledNormalFitter
from numeric.jit import kernel
from numeric.setting import Setting
from numeric.simulation.additional import additional_cost
from numeric.simulation.blocks import distinct
from numeric.simulation.kinds import KindOf, place
from numeric.simulation.linear.controls import sample_controls
from numeric.simulation.normals import standard_normals
from numeric.simulation.raw import RawData
from numeric.simulation.run import REPLICATES_PER_CONTROL
from numeric.simulation.sampler import Sampler
from numeric.simulation.training import (
    MAX_NUMBERS,
    MAX_RAW_DIMENSION,
    can_hold_data,
)

_NUMBERS_AT_ONCE = 2**19
LONGEST_REPLICATE = 60.0


def replicate_cost(estimators: Sequence[Average], setting: Setting, n: int, *, means_only: bool) -> float:
    """Rough seconds for drawing and fitting one replicate."""
    p, fitter = setting.p, fitter_of(setting)
    one_fit, (splits, resamples) = fitter.cost(setting, n), refit_counts(estimators, n)
    refits = (2 if means_only or fitter.has_updates else n) * any(e.on == "left_out" for e in estimators)
    drawing = n * (8e-9 + 3e-9 * p + 3e-9 * len(estimators) + setting.general * (1e-8 + 2e-9 * p))
    resampling = splits * (one_fit + n * (5e-8 + 1e-8 * p)) + resamples * fitter.resample_cost(setting, n)
    return resampling + additional_cost(estimators) + (1 + refits) * one_fit + drawing


def linear_sampler(
    estimators: Sequence[Average], setting: Setting, n: int, *, degree: int, replicates: int, means_only: bool = False
) -> Sampler:
    """A sampler of the estimators, with as many controls, up to the given degree, as the replicates can support.

    With ``means_only``, a left-out point is replaced by a new point for the rule fitted on one point fewer.
    """
    estimators = distinct(estimators)
    if setting.model == "mixture" and setting.sampling != "mixed":
        raise UnsupportedError("The mixture model has no separate samples; use sampling='mixed'.")
    setting.require_size(n)
    cost = replicate_cost(estimators, setting, n, means_only=means_only)
    if not can_hold_data(n, setting.p) or cost > LONGEST_REPLICATE:
        raise InputError(
            f"n={n}, p={setting.p} is too large to simulate under this model, which needs n·p ≤ {MAX_NUMBERS}, "
            f"p ≤ {MAX_RAW_DIMENSION} and the fits of one sample to take under a minute; lower n or use the expansion."
        )
    # Less than the allowance, so that the controls stay in use when some samples fail.
    most = int(0.8 * replicates / REPLICATES_PER_CONTROL)
    controls = sample_controls(estimators, setting, n, degree, most) if degree and setting.spherical else None
    terms = len(controls.terms) if controls else 0
    source = replace(compiled_data(estimators, setting, n), means_only=means_only, controls=controls)
    return source.sampler(cost + terms * (4e-9 + 2e-11 * terms))


def compiled_data(estimators: Sequence[Average], setting: Setting, n: int) -> RawData:
    """Whole data sets that compiled loops draw, and fit too where the model has such loops."""
    fitter = fitter_of(setting)
    fitter = CompiledNormalFitter if fitter is NormalFitter else fitter
    return RawData(estimators, setting, n, draw_samples, fitter, _NUMBERS_AT_ONCE)


def draw_samples(generator: np.random.Generator, setting: Setting, n: int, n1: Array) -> tuple[Array, Mask, KindOf]:
    """`numeric.simulation.raw.Draw` by compiled loops, with each column contiguous as the compiled fitters want it."""
    x = standard_normals(generator, (len(n1), setting.p, n))
    first = np.empty((len(n1), n), dtype=bool)
    _separate(x, n1, 0.0 if setting.general else float(setting.delta), first)
    if setting.general:
        return x.mT, first, place(generator, setting, x.mT, first)
    return x.mT, first, generator.random(first.shape) < setting.labelled if setting.labelled else np.zeros_like(first)


@kernel
def _separate(x: Array, n1: Array, delta: float, first: Mask) -> None:
    """Mark the ``first`` n1 points of each sample, and move them by Δe₁/2 and the others by -Δe₁/2."""
    for r in range(len(x)):
        size = int(n1[r])
        for i in range(x.shape[2]):
            x[r, 0, i] += delta / 2 if i < size else -delta / 2
            first[r, i] = i < size
