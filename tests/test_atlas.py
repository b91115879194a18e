"""The atlas is what the engines give today. To renew it, run docs/examples/atlas.py."""

import re

import pytest

from docs.examples import atlas

SECTIONS = dict(re.findall(r"^(### [^\n]*)\n(.*?)(?=^##|\Z)", atlas.PAGE.read_text("utf-8"), re.MULTILINE | re.DOTALL))


def test_it_has_every_derivable_combination_and_no_other():
    assert list(SECTIONS) == [atlas.heading(*pair) for pair in atlas.combinations()]


@pytest.mark.parametrize(("model", "estimator"), atlas.combinations())
def test_its_formulas_and_checked_values_are_current(model, estimator):
    section, series = SECTIONS[atlas.heading(model, estimator)], atlas.expansion(model, estimator)
    assert atlas.typeset(series).latex() in section
    p, delta = re.search(r"\| at p=(\S+), delta=(\S+) \|", section).groups()
    rows = re.findall(r"^\| \$c_\d\$ \| (\S+) \|.* (\w+) \|$", section, re.MULTILINE)
    assert [float(value) for value, _ in rows] == pytest.approx(series.coefficients(p=p, delta=delta)[1:], rel=1e-7)
    assert {verdict for _, verdict in rows} == {"pass"}
