"""What the samplers know of a training sample: how large it may be, and the law of the size of class 1."""

import math

import numpy as np

from numeric.arrays import Array
from numeric.setting import Setting
from numeric.simulation.controls import Standardised

MAX_NUMBERS = 10**7
MAX_RAW_DIMENSION = 1000
SMALL_CLASS = "a class has fewer than two points"


def can_hold_data(n: int, p: int) -> bool:
    """Whether the points of one sample are within the stated limits."""
    return n * p <= MAX_NUMBERS and p <= MAX_RAW_DIMENSION


def draw_class_size(generator: np.random.Generator, count: int, setting: Setting, n: int) -> Array:
    """n1 for each sample, which may leave a class too small to fit."""
    if setting.sampling == "mixed":
        return generator.binomial(n, setting.label_prior, count).astype(float)
    return np.full(count, float(setting.class_sizes(n)[0]))


def class_size_spread(setting: Setting, n: int) -> float:
    """The standard deviation of n1 under mixed sampling."""
    return math.sqrt(n * setting.label_prior * (1 - setting.label_prior))


def standardised_class_size(n1: Array, setting: Setting, n: int) -> Standardised:
    """n1 less its binomial mean, over its standard deviation."""
    spread = class_size_spread(setting, n)
    return Standardised((n1 - n * setting.label_prior) / spread, (1 - 2 * setting.label_prior) / spread)
