from ._algebra.special import Phi, logit, phi
from ._algebra.symbols import D, L, delta, n, n1, n2, p, w
from ._data.estimate import estimate
from ._data.estimates import Estimates
from ._data.fitted import Fitted
from ._data.matrix_bias import MatrixBias
from ._data.mle import MLE
from ._data.rule import FittedRule
from ._errors import (
    AsymptoticsError,
    ConvergenceError,
    InputError,
    NoExpansionError,
    SeriesRangeError,
    UnsupportedError,
)
from ._expansion.expansion import Expansion
from ._expansion.law import Edgeworth
from ._expansion.printed import Printed
from ._expansion.several import Expansions
from ._families.classification.own_rule import linear_rule
from ._families.likelihood.fits import EstimatingEquations
from ._families.likelihood.information import Information
from ._problem.estimator import Estimator
from ._studies.study import Study, study
from ._verbs.check import check
from ._verbs.check_law import LawCheck
from ._verbs.checked import Check, Checks
from ._verbs.define import combine, debias, expectation, formula, of_means, of_variables
from ._verbs.derive import bias, covariance, cumulant, mean, mse, variance
from ._verbs.edgeworth import edgeworth
from ._verbs.exact import exact
from ._verbs.holdout import holdout_variance
from ._verbs.listing import estimators
from ._verbs.plan import plan
from ._verbs.planned import Plan
from ._verbs.rank import Ranking, rank
from ._verbs.result import Result
from ._verbs.simulate import simulate
from ._verbs.simulation import Simulation

__all__ = [
    "MLE",
    "AsymptoticsError",
    "Check",
    "Checks",
    "ConvergenceError",
    "D",
    "Edgeworth",
    "Estimates",
    "EstimatingEquations",
    "Estimator",
    "Expansion",
    "Expansions",
    "Fitted",
    "FittedRule",
    "Information",
    "InputError",
    "L",
    "LawCheck",
    "MatrixBias",
    "NoExpansionError",
    "Phi",
    "Plan",
    "Printed",
    "Ranking",
    "Result",
    "SeriesRangeError",
    "Simulation",
    "Study",
    "UnsupportedError",
    "bias",
    "check",
    "combine",
    "covariance",
    "cumulant",
    "debias",
    "delta",
    "edgeworth",
    "estimate",
    "estimators",
    "exact",
    "expectation",
    "formula",
    "holdout_variance",
    "linear_rule",
    "logit",
    "mean",
    "mse",
    "n",
    "n1",
    "n2",
    "of_means",
    "of_variables",
    "p",
    "phi",
    "plan",
    "rank",
    "simulate",
    "study",
    "variance",
    "w",
]
