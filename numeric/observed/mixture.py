"""The normal mixture on all rows, from several starts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from numeric.arrays import Array, Mask
from numeric.errors import InputError, UnsupportedError
from numeric.fitters.mixture import fit_mixture
from numeric.fitters.row_blocks import row_blocks
from numeric.fitters.rules import LinearScore, Rule, failure
from numeric.observed.columns import checked_whitener, class_masks
from numeric.observed.data import Data
from numeric.observed.fit import Fit, InapplicableError
from numeric.observed.mixture_refits import NO_MAXIMUM, SingleMixture
from numeric.observed.second_component import doubt
from numeric.setting import Setting

_AXES, _RANDOM_SPLITS = 3, 12
# Two fits count as one maximum when their log-likelihoods per row are this close.
_SAME = 1e-8


def mixture_fit(data: Data, setting: Setting) -> Fit:
    """The mixture at the highest maximum that the starts reach.

    With no label at all, the larger component is class 1.
    """
    (n, p), seen = data.x.shape, data.labelled
    if setting.sampling != "mixed":
        raise UnsupportedError("The mixture model fits its own proportions; leave out prior.")
    if n < p + 3:
        raise InputError(f"{n} rows are too few for p={p}: the mixture needs {p + 3}; add rows or use fewer columns.")
    whitener, centre = checked_whitener(data, [np.ones(n, dtype=bool)], ""), data.x.mean(0)
    z = np.empty((n, p))
    for rows in row_blocks(n):
        z[rows] = (data.x[rows] - centre) @ whitener
    # The starts are told apart before they are fitted, since with many labels most of them are the same.
    starts = list({start.tobytes(): start for start in _starts(z, data)}.values())
    fits = [fit_mixture(z[None], start[None], seen[None]) for start in starts]
    causes = [failure(found.failures) for found in fits]
    heights = np.array([-np.inf if cause else f.log_likelihood[0] for f, cause in zip(fits, causes, strict=True)])
    if all(causes):
        raise InapplicableError(f"{NO_MAXIMUM}: {max(causes, key=causes.count)}")
    order = np.argsort(-heights, kind="stable")
    rule = fits[order[0]]
    if not seen.any() and rule.log_odds[0] < 0:
        rule = replace(rule, intercept=-rule.intercept, slope=-rule.slope, log_odds=-rule.log_odds)
    distance, log_odds = float(rule.distance[0]), float(rule.log_odds[0])
    scores = rule.intercept[0] + z @ rule.slope[0]
    # A refit starts from each maximum, since another may be the highest once some labels are held out.
    lower = order[1:][(-np.diff(heights[order]) > _SAME * n) & np.isfinite(heights[order[1:]]) & seen.any()]
    maxima = [rule, *(fits[k] for k in lower)]
    splits = [np.where(seen, data.first, found.intercept[0] + z @ found.slope[0] > 0) for found in maxima]
    best = Rule(LinearScore(float(rule.intercept[0]), whitener @ rule.slope[0], centre), distance, log_odds)
    fitter = partial(SingleMixture, setting, takes_limits=True, whole=best, starts=np.array(splits), labelled=seen)
    return Fit(
        fitter(data.x[None], data.first[None]),
        has_classes=False,
        labelled=Fit(fitter(**data.sample())) if seen.any() else None,
        doubt=None if seen.any() else doubt(scores, distance, log_odds, float(heights.max()), p),
        remarks=_disagreement(heights, n),
    )


def _starts(z: Array, data: Data) -> Iterator[Mask]:
    """Splits of the whitened rows that keep the labels seen, and that no affine map of the columns changes.

    After whitening every direction has the same variance, so the principal axes are those of the rows weighted by
    their squared lengths. Two groups of like size lie along the last of them, and a small group along the first.
    A random direction is a random combination of rows. Each split comes with its mirror image if any label is seen.
    """
    n, seen = len(z), data.labelled
    if seen.all():
        yield data.first
        return
    one, two = class_masks(data)
    if one.any() and two.any():
        means = np.array([one / one.sum(), two / two.sum()]) @ z
        yield np.where(seen, data.first, z @ (means[0] - means[1]) > means.mean(0) @ (means[0] - means[1]))
    lengths, generator = np.einsum("ij,ij->i", z, z), np.random.default_rng(0)
    axes = np.linalg.eigh(sum(z[rows].T * lengths[rows] @ z[rows] for rows in row_blocks(n))).eigenvectors.T
    ends = [axis for k, axis in enumerate(axes) if min(k, len(axes) - 1 - k) < _AXES]
    for direction in [*ends, lengths @ z, *(generator.standard_normal(n) @ z for _ in range(_RANDOM_SPLITS))]:
        along = z @ direction
        along *= 1 if (along * along) @ along >= 0 else -1
        for cut in (0.0, float(along.std())):
            split = along > cut
            for side in (split, ~split) if seen.any() else (split,):
                yield np.where(seen, data.first, side)


def _disagreement(heights: Array, n: int) -> tuple[str, ...]:
    """A note on the starts that ended at a lower maximum or failed, if any did."""
    gaps = heights.max() - heights
    lower, failed = gaps[np.isfinite(gaps) & (gaps > _SAME * n)], int(np.isinf(gaps).sum())
    if not lower.size and not failed:
        return ()
    parts = [f"{len(gaps) - len(lower) - failed} of {len(gaps)} reached the fit that is used"]
    if lower.size:
        parts.append(f"the next maximum is {lower.min():.3g} lower in log-likelihood")
    if failed:
        parts.append(f"{failed} found no fit")
    return (f"The mixture's starts disagree: {'; '.join(parts)}.",)
