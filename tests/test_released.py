"""Every coefficient of the released version still comes out, over a wide grid of estimators and settings."""

import json

import pytest

from tests.reference import released

RECORDED = json.loads(released.PATH.read_text(encoding="utf-8"))
CASES = released.cases()


@pytest.mark.parametrize("label", RECORDED)
def test_the_coefficients_are_those_that_were_released(label):
    """A series may since have gained an order, and is then derived only as far as it was."""
    old = RECORDED[label]
    assert released.coefficients(CASES[label](order=len(old) - 1)) == pytest.approx(old, rel=1e-9, abs=1e-13)
