"""The compiled loops beside NumPy, on sizes that do and do not fill whole lanes and blocks."""

import numpy as np
import pytest
from scipy.special import expit

from numeric.fitters import loss
from numeric.fitters.linear import as_columns
from numeric.fitters.logistic import fit_logistic
from numeric.fitters.normal import SINGULAR, NormalFitter
from numeric.fitters.normal_compiled import CompiledNormalFitter
from numeric.setting import Setting
from numeric.simulation.linear.table_sums import table_sums, tabulated

SIZES = [(7, 1), (20, 2), (33, 5), (64, 8), (513, 3), (1100, 13), (400, 50)]


def samples(n, p, batch=4):
    generator = np.random.default_rng([n, p])
    x, first = (
        generator.normal(size=(batch, n, p)),
        generator.permuted(np.tile(np.arange(n) < n // 2, (batch, 1)), axis=1),
    )
    x[..., 0] += first - 0.5
    return x, first


@pytest.mark.parametrize(("n", "p"), SIZES)
@pytest.mark.parametrize("offset", [0, 1e6])
def test_the_compiled_discriminant_is_numpys(n, p, offset):
    x, first = samples(n, p)
    x = (x + offset) * np.geomspace(1e-3, 1e3, p)
    x[1, :, -1] = first[1] / 3 + (0.1 * x[1, :, 0] if p > 1 and not offset else 0)
    ours, theirs = (kind(Setting(p=p, delta=1), x, first) for kind in (CompiledNormalFitter, NormalFitter))
    for fitter in (ours, theirs):
        assert fitter.rules.failures[SINGULAR].tolist() == [False, True, False, False]
        assert np.isfinite(fitter.training().scores).all()
    for found, expected in [(ours.training(), theirs.training()), (ours.updates()[0], theirs.updates()[0])]:
        np.testing.assert_allclose(found.scores[[0, 2, 3]], expected.scores[[0, 2, 3]], rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize(("n", "p"), SIZES[2:])
def test_a_logistic_fit_solves_its_equations(n, p):
    x, first = samples(n, p)
    rules, z = fit_logistic(x, first), np.insert(x, 0, 1, axis=2)
    chance = expit(rules.scores(x))[..., None]
    step = np.linalg.solve(z.mT @ (z * chance * (1 - chance)), z.mT @ (first[..., None] - chance))
    assert np.abs(step).max() < 1e-8


@pytest.mark.parametrize(("n", "p"), SIZES[2:5])
def test_a_table_of_the_loss_leaves_one_step_to_take(n, p):
    x, first = samples(n, p)
    start, exact = np.tile(np.eye(p + 1)[1], (len(x), 1)), fit_logistic(x, first)
    found = loss._by_table(lambda w: (-expit(-w), expit(w) * expit(-w)), *as_columns(x, first), start)
    np.testing.assert_allclose(found, np.column_stack([exact.intercept, exact.slope]), rtol=0, atol=1e-5)
    assert (loss._by_table(lambda w: (w * np.nan, 1.0), *as_columns(x, first), start) == start).all()


@pytest.mark.parametrize(("n", "p"), SIZES[:5])
@pytest.mark.parametrize(("count", "m"), [(3, 0), (8, 3), (19, 8)])
def test_table_sums_follow_their_definitions(n, p, count, m):
    x, first = samples(n, p)
    generator, groups, lows = np.random.default_rng(0), first.astype(np.uint8), np.array([-2.0, -1.0])
    scalars, vectors = generator.normal(size=(count, 2, 6)), generator.normal(size=(m, 2, 6))
    found = table_sums(x.mT.copy(), groups, lows, 0.5, tabulated(scalars, vectors), (count, m), True)
    for column, points, own in zip(found.T, x, groups, strict=True):
        cells, u = np.clip((points[:, 0] - lows[own]) // 0.5, 0, 5).astype(int), points[:, 1:]
        b = vectors[:, own, cells]
        along, scatters = b @ u, np.einsum("li,ijk->ljk", b, u[:, :, None] * u[:, None] - np.eye(p - 1))
        triples = np.einsum("kj,ljh,h->kl", along, scatters, along[:1].sum(0))
        products = np.r_[(along @ along.T)[np.tril_indices(m)], triples.ravel()] / max(p - 1, 1)
        np.testing.assert_allclose(column, np.r_[scalars[:, own, cells].sum(1), products], rtol=1e-10, atol=1e-10)
