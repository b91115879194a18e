"""Special functions of wide numbers. What a series leaves out is added to the error of its result.

This file is translated to R and C by `asymptotics._codegen.translation`, which says what Python it may use. A
function comes after those that it calls.
"""

from asymptotics._codegen.wide import Wide, wide, wide_error, wide_fuzz, wide_nan, wide_rough_log

# Bernoulli's numbers B_30, B_28, ..., B_2.
ABOVE = (8615841276005, -23749461029, 8553103, -236364091, 854513, -174611, 43867, -3617, 7, -691, 5, -1, 1, -1, 1)
BELOW = (14322, 870, 6, 2730, 138, 330, 798, 510, 6, 2730, 66, 30, 42, 30, 6)


def wide_abs(x: Wide) -> Wide:
    if x < 0:
        return -x
    return x


def wide_sign(x: Wide) -> Wide:
    if x > wide_error(x):
        return wide(1)
    if x < -wide_error(x):
        return wide(-1)
    if wide_error(x) > 0:
        return wide_fuzz()
    return x


def wide_if_zero(count: int, x: float) -> Wide:
    if wide_abs(wide(count)) < 0.5:
        return wide(x)
    return wide(0)


def wide_heaviside(x: Wide, middle: Wide) -> Wide:
    side = wide_sign(x)
    return (1 + side) * side * 0.5 + (1 - side * side) * middle


def wide_max(x: Wide, y: Wide) -> Wide:
    side = wide_sign(x - y)
    return ((1 + side) * x + (1 - side) * y) * 0.5


def wide_min(x: Wide, y: Wide) -> Wide:
    return -wide_max(-x, -y)


def wide_raised(x: Wide, power: int) -> Wide:
    total = x
    for _k in range(power - 1):
        total = total * x
    return total


def wide_pi() -> Wide:
    return (3141592653589793238462643383279502884197169399375105820974945 + wide_fuzz()) / wide_raised(wide(1e15), 4)


def wide_exp(x: Wide) -> Wide:
    """Taylor's series, after halving."""
    if x + wide_error(x) < -1e9:
        return wide_fuzz() * wide_exp(wide(-1e9))
    if wide_abs(x) + wide_error(x) > 1e9:
        return wide_nan()
    if wide_abs(x) + wide_error(x) > 0.01:
        return wide_raised(wide_exp(x * 0.0625), 16)
    total = 1 + wide_fuzz() * x
    factorial = wide(1)
    for k in range(22):
        factorial = factorial * (22 - k)
        total = total * x + factorial
    return total / factorial


def wide_log(x: Wide) -> Wide:
    """The logarithm in doubles, and the series of log(1 + rest)."""
    if x > 2 * wide_error(x):
        start = wide_rough_log(x)
        rest = x * wide_exp(-start) - 1
        return start + rest * (12 - rest * (6 - rest * (4 - rest * (3 - 6 * rest * wide_fuzz())))) / 12
    return wide_nan()


def wide_pow(x: Wide, y: Wide) -> Wide:
    if y > 0 and wide_abs(wide_sign(x)) + wide_error(wide_sign(x)) < 1:
        return x
    return wide_exp(y * wide_log(x))


def wide_sqrt(x: Wide) -> Wide:
    return wide_pow(x, wide(0.5))


def wide_expm1(x: Wide) -> Wide:
    if wide_abs(x) < 1e-30:
        return x + x * x * wide_fuzz()
    return wide_exp(x) - 1


def wide_log1p(x: Wide) -> Wide:
    if wide_abs(x) < 1e-30:
        return x + x * x * wide_fuzz()
    return wide_log(1 + x)


def wide_logaddexp(x: Wide, y: Wide) -> Wide:
    return wide_max(x, y) + wide_log1p(wide_exp(-wide_abs(x - y)))


def wide_logit(x: Wide) -> Wide:
    return wide_log1p((2 * x - 1) / (1 - x))


def wide_cosh(x: Wide) -> Wide:
    return (wide_exp(x) + wide_exp(-x)) * 0.5


def wide_sinh(x: Wide) -> Wide:
    return (wide_expm1(x) - wide_expm1(-x)) * 0.5


def wide_tanh(x: Wide) -> Wide:
    rest = wide_expm1(-2 * wide_abs(x))
    return -wide_sign(x) * rest / (2 + rest)


def wide_sin(x: Wide) -> Wide:
    """Taylor's series, after dividing the angle by three."""
    if wide_abs(x) > 1e15:
        return wide_nan()
    if wide_abs(x) > 1e-8:
        third = wide_sin(x / 3)
        return third * (3 - 4 * third * third)
    square = x * x
    return x * (5040 - square * (840 - square * (42 - square * (1 - square * wide_fuzz())))) / 5040


def wide_cos(x: Wide) -> Wide:
    return 1 - 2 * wide_raised(wide_sin(x * 0.5), 2)


def wide_tan(x: Wide) -> Wide:
    return wide_sin(x) / wide_cos(x)


def wide_atan(x: Wide) -> Wide:
    """Gregory's series, after halving the angle."""
    if wide_abs(x) > 0.01:
        return 2 * wide_atan(x / (1 + wide_sqrt(1 + x * x)))
    total = wide_fuzz()
    for k in range(15):
        total = wide(1) / (29 - 2 * k) - x * x * total
    return x * total


def wide_asin(x: Wide) -> Wide:
    return 2 * wide_atan(x / (1 + wide_sqrt((1 - x) * (1 + x))))


def wide_acos(x: Wide) -> Wide:
    if x < 0:
        return wide_pi() - wide_acos(-x)
    return 2 * wide_atan(wide_sqrt((1 - x) / (1 + x)))


def wide_asinh(x: Wide) -> Wide:
    if x < 0:
        return -wide_asinh(-x)
    return wide_log1p(x + x * x / (1 + wide_sqrt(1 + x * x)))


def wide_acosh(x: Wide) -> Wide:
    return wide_log1p(x - 1 + wide_sqrt(x - 1) * wide_sqrt(x + 1))


def wide_atanh(x: Wide) -> Wide:
    return 0.5 * wide_log1p(2 * x / (1 - x))


def wide_bessel(x: Wide, order: int) -> Wide:
    """Bessel's I of order 0 or 1, times exp(-x), for x >= 0: Hankel's expansion, or the power series."""
    total = wide(1)
    divisor = wide(1)
    if x > 80:
        for k in range(90):
            divisor = divisor * x * (8 * (90 - k))
            total = divisor + total * ((179 - 2 * k) * (179 - 2 * k) - 4 * order)
        return (total / divisor + 1e-58 * wide_fuzz()) / wide_sqrt(2 * wide_pi() * x)
    total = 1 + wide_fuzz()
    for k in range(150):
        divisor = divisor * (4 * (150 - k) * (150 - k + order))
        total = divisor + total * x * x
    return total / divisor * wide_exp(-x) * (1 - order + 0.5 * order * x)


def wide_i0e(x: Wide) -> Wide:
    return wide_bessel(wide_abs(x), 0)


def wide_i1e(x: Wide) -> Wide:
    if x < 0:
        return -wide_bessel(-x, 1)
    return wide_bessel(x, 1)


def wide_dnorm(x: Wide) -> Wide:
    return wide_exp(-0.5 * x * x) / wide_sqrt(2 * wide_pi())


def wide_mills(x: Wide) -> Wide:
    """Phi(x)/phi(x) for x < -8, by Laplace's continued fraction."""
    total = wide(1)
    divisor = wide(1)
    for k in range(100):
        before = total
        total = divisor
        divisor = (100 - k) * before - x * divisor
    return total / divisor * (1 + 1e-55 * wide_fuzz())


def wide_pnorm(x: Wide) -> Wide:
    """Between the tails, the series x + x^3/3 + x^5/15 + ..."""
    if x > 8:
        return 1 - wide_pnorm(-x)
    if x < -8:
        return wide_dnorm(x) * wide_mills(x)
    divisor = wide(1)
    total = 1 + wide_fuzz()
    for k in range(180):
        divisor = divisor * (361 - 2 * k)
        total = total * x * x + divisor
    return 0.5 + wide_dnorm(x) * x * total / divisor


def wide_log_pnorm(x: Wide) -> Wide:
    if x < -8:
        return wide_log(wide_mills(x) * wide_dnorm(wide(0))) - 0.5 * x * x
    if x > 0:
        return wide_log1p(-wide_pnorm(-x))
    return wide_log(wide_pnorm(x))


def wide_qnorm(p: Wide) -> Wide:
    """Newton's method on log Phi, rounded to a double at each step, and then Taylor's series of the inverse."""
    if p > 0.5:
        return -wide_qnorm(1 - p)
    x = -wide_sqrt(-2 * wide_log(p))
    for _k in range(6):
        x = wide_rough_log(wide_exp(x))
        tail = wide_pnorm(x)
        x = x - wide_log(tail / p) * tail / wide_dnorm(x)
    x = wide_rough_log(wide_exp(x))
    step = (p - wide_pnorm(x)) / wide_dnorm(x)
    rest = wide_raised(1 + wide_abs(x), 3) * step * wide_fuzz()
    return x + step * (1 + step * (0.5 * x + step * ((1 + 2 * x * x) / 6 + rest)))


def wide_stirling(x: Wide, s: int) -> Wide:
    """The sum over k of B_2k (s + 1)...(s + 2k - 2) x^(1 - 2k)/(2k)!, for Bernoulli's numbers B and x >= 50."""
    total = 2e10 * wide_fuzz()
    divisor = wide(1)
    square = x * x
    for j in range(15):
        divisor = divisor * square * ((31 - 2 * j) * (32 - 2 * j))
        total = ABOVE[j] * divisor + total * BELOW[j] * ((s + 29 - 2 * j) * (s + 30 - 2 * j))
        divisor = divisor * BELOW[j]
    return total / (2 * x * divisor)


def wide_hurwitz(x: Wide, s: int) -> Wide:
    """The sum of (x + k)^-s over k >= 0, by the Euler-Maclaurin formula. For s = 1 it is minus the digamma function."""
    if x < -1000:
        return wide_nan()
    total = wide(0)
    divisor = wide(1)
    while x < 50:
        power = wide_raised(x, s)
        total = total * power + divisor
        divisor = divisor * power
        x = x + 1
    power = wide_raised(x, s)
    total = total / divisor + (0.5 + s * wide_stirling(x, s)) / power
    if s > 1:
        return total + x / (power * (s - 1))
    return total - wide_log(x)


def wide_polygamma(order: int, x: Wide) -> Wide:
    total = -wide_hurwitz(x, order + 1)
    for k in range(order):
        total = -total * (k + 1)
    return total


def wide_gamma(x: Wide) -> Wide:
    """Stirling's series, after a shift."""
    if x < -1000:
        return wide_nan()
    divisor = wide(1)
    while x < 50:
        divisor = divisor * x
        x = x + 1
    return wide_exp((x - 0.5) * wide_log(x) - x + wide_stirling(x, 0)) * wide_sqrt(2 * wide_pi()) / divisor


def wide_loggamma(x: Wide) -> Wide:
    if x < 50:
        return wide_log(wide_abs(wide_gamma(x)))
    return (x - 0.5) * wide_log(x) - x + wide_stirling(x, 0) + 0.5 * wide_log(2 * wide_pi())
