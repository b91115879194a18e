"""The search of a density's charts for those in which a rule of integration applies."""

import functools
from collections.abc import Callable, Iterable, Iterator

from asymptotics._families.likelihood.expectations.charts import Chart
from asymptotics._families.likelihood.expectations.geometric import Geometric
from asymptotics._families.likelihood.expectations.kernel import Kernel
from asymptotics._families.likelihood.expectations.logs import LogField
from asymptotics._families.likelihood.expectations.reciprocal import Reciprocal
from asymptotics._families.likelihood.expectations.shapes import SHAPES, Shaped

_RULES: tuple[Callable[[LogField, Chart], Kernel | None], ...] = (
    *(functools.partial(Shaped.find, shape=shape) for shape in SHAPES),
    Reciprocal.find,
    Geometric.find,
)


def kernels(field: LogField, charts: Iterable[Chart]) -> Iterator[Kernel]:
    """Each rule in the first chart that suits it."""
    rules = list(_RULES)
    for chart in charts:
        for rule in rules:
            if kernel := rule(field, chart):
                rules.remove(rule)
                yield kernel
                break
