"""Running a sampler: fixed blocks, one random stream each, pooled in order whatever the number of workers."""

import math
import os
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from numeric.arrays import Array, Mask
from numeric.blas import one_blas_thread
from numeric.errors import InputError, require_count
from numeric.estimators import Average
from numeric.quantity import MAX_DEGREE
from numeric.results import Progress
from numeric.simulation.moments import Moments
from numeric.simulation.run import Run, features
from numeric.simulation.sampler import Draws, Sampler

Seed = int | np.random.Generator | np.random.SeedSequence | None

MIN_REPLICATES = 10
MAX_REPLICATES = 10**10
MAX_ESTIMATORS = 24
MAX_WORKERS = 1024
MAX_SECONDS = 10**5
_MOST_MOMENTS = 1001
_LARGEST_POWER = 240
_BLOCK_SECONDS = 0.05
_BLOCK_REPLICATES = 2**15
_PILOT_REPLICATES = 64
_ALLOCATOR_BYTES = 30 * 2**20


@dataclass(frozen=True)
class _Tally:
    halves: tuple[Moments, Moments]
    failures: Counter[str]

    def pool(self, other: "_Tally") -> "_Tally":
        halves = self.halves[0] + other.halves[0], self.halves[1] + other.halves[1]
        return _Tally(halves, self.failures + other.failures)


def distinct(estimators: Sequence[Average]) -> list[Average]:
    """The estimators without repeats, if one run can hold them."""
    found = list(dict.fromkeys(estimators))
    if not 1 <= len(found) <= MAX_ESTIMATORS or len({estimator.name for estimator in found}) < len(found):
        raise InputError(f"Give from 1 to {MAX_ESTIMATORS} estimators to simulate, each with a name of its own.")
    return found


def run_sampler(
    sampler: Sampler,
    *,
    replicates: int,
    rng: Seed,
    workers: int | None = None,
    progress: Progress | None = None,
    degree: int = 2,
) -> Run:
    """Draw the replicates and keep moments to ``degree``. The numbers depend on the seed, and not on ``workers``."""
    workers = (os.cpu_count() or 1) if workers is None else workers
    require_count("replicates", replicates, MIN_REPLICATES, MAX_REPLICATES)
    require_count("workers", workers, 1, MAX_WORKERS)
    require_count("degree", degree, 2, MAX_DEGREE)
    if math.comb(len(sampler.names) + degree, degree) > _MOST_MOMENTS:
        raise InputError(f"{len(sampler.names)} estimators have too many moments of degree {degree}; simulate fewer.")
    if replicates * sampler.cost > MAX_SECONDS:
        raise InputError(
            f"{replicates} replicates of this size would take more than a day of one core; "
            f"use at most {int(MAX_SECONDS / sampler.cost)}."
        )
    # Once it has freed one large array, glibc stops returning each block's memory to the system, whose page faults
    # would otherwise take a third of the time.
    np.empty(_ALLOCATOR_BYTES, dtype=np.uint8)
    entropy = np.random.default_rng(rng).integers(2**63, size=2).tolist()
    size = int(np.clip(_BLOCK_SECONDS / sampler.cost, 2, _BLOCK_REPLICATES))
    # Moments are taken about a pilot's mean, so that a small variance is not the difference of two large numbers.
    pilot, kept = _draw(sampler, entropy, 0, min(size, _PILOT_REPLICATES), degree)
    shift = pilot.values[:, kept].sum(1) / max(kept.sum(), 1)
    jobs = (
        partial(_block, sampler, shift, degree, entropy, index, min(size, replicates - start))
        for index, start in enumerate(range(0, replicates, size), 1)
    )

    def reported() -> Iterator[_Tally]:
        for index, tally in enumerate(_in_order(jobs, workers if sampler.threads else 1), 1):
            yield tally
            if progress:
                progress(min(index * size, replicates), replicates)

    total = reduce(_Tally.pool, reported())
    if replicates - total.failures.total() < MIN_REPLICATES:
        raise InputError(
            f"Fewer than {MIN_REPLICATES} of the {replicates} samples could be used ({', '.join(total.failures)}); "
            "raise n or the number of replicates."
        )
    return Run(
        names=sampler.names,
        method=sampler.method,
        failures=dict(total.failures),
        degree=degree,
        shift=shift,
        value_errors=sampler.value_errors,
        halves=total.halves,
    )


def require_finite(name: str, values: Array, degree: int = 2) -> None:
    """Refuse an estimator's values unless the squares of their powers of this degree can be summed."""
    largest = 10.0 ** (_LARGEST_POWER // (2 * degree))
    if not (np.abs(values) < largest).all():
        raise InputError(
            f"The estimator {name!r} is infinite, undefined or above {largest:g} on some simulated samples; "
            "change its formula so that it is finite for every w and every D > 0."
        )


def _draw(sampler: Sampler, entropy: list[int], stream: int, count: int, degree: int) -> tuple[Draws, Mask]:
    generator = np.random.Generator(np.random.SFC64(np.random.SeedSequence(entropy, spawn_key=(stream,))))
    draws = sampler.draw(generator, count)
    kept = np.ones(count, dtype=bool)
    for failed in draws.failures.values():
        kept &= ~failed
    for name, values in zip(sampler.names, draws.values, strict=True):
        require_finite(name, values[kept], degree)
    return draws, kept


@one_blas_thread()
def _block(sampler: Sampler, shift: Array, degree: int, entropy: list[int], stream: int, count: int) -> _Tally:
    draws, kept = _draw(sampler, entropy, stream, count, degree)
    rows = features(draws, kept, shift, degree)
    failures = Counter({cause: int(failed.sum()) for cause, failed in draws.failures.items() if failed.any()})
    return _Tally((Moments.of(rows[:, : count // 2]), Moments.of(rows[:, count // 2 :])), failures)


def _in_order(jobs: Iterator[Callable[[], _Tally]], workers: int) -> Iterator[_Tally]:
    """The jobs' results in order, with a bounded number of them pending."""
    if workers == 1:
        yield from (job() for job in jobs)
        return
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[_Tally]] = deque()
        for job in jobs:
            pending.append(pool.submit(job))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
