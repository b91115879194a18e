import gc
import os

from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# One process keeps the formulas of a thousand tests, and the collector would spend a tenth of its time visiting them.
gc.set_threshold(50_000, 20, 20)

# Each core has a worker already, and the idle threads of BLAS and OpenMP would spin on the other workers' cores.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

# The planted slips empty every cache, so they go first, when there is nothing to lose. The other files here ask for
# many of the same error-rate series, which a process derives once and keeps. Those that share least come last, since a
# worker that has finished takes tests from the end of another's stretch.
FIRST = """mutations atlas linear_rules emit contamination truncation debias cli_estimators docs showcase plan pilot
left_out spread splits joint headline released normal_model expansion short_formulas printed_forms printing names
series_errors mixed_sampling check cli formal constants quadratic resampling losses wrong_model verdicts"""


def pytest_collection_modifyitems(items):
    """Each worker starts on one stretch of the list, so the files that share derivations go together at its head.

    They are about half of the tests. A second worker then starts on the numeric layer, and has compiled Numba's kernels
    and stored them by the time that the first needs them.
    """
    places = {f"test_{name}": place for place, name in enumerate(FIRST.split())}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))
