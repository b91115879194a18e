"""The one table of settings, which serves Python, the command line and study plans. It imports nothing heavy.

A new setting is one entry in `Settings`, and the field of `Conventions` that holds it. The rest reads `SETTINGS`:
``resolve_settings`` validates a value by its kind, the command line makes an option of each entry, and a plan's keys
are ``tuple(SETTINGS)``. A caller need not convert a value. Each kind is read from text as well as from numbers and
lists, so what a TOML file or a shell gives can be passed on, and stored as JSON, as it is.

``on`` and ``target`` are not here. They say what is estimated, and not how the sample is drawn or the rule fitted.

Examples
--------
>>> SETTINGS["folds"].kind, SETTINGS["folds"].default
('count', 10)
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict


@dataclass(frozen=True)
class Setting:
    """The description of one setting: its kind, its help text and its default.

    Attributes
    ----------
    kind
        A "choice" is one of ``choices``, and a "model" is a rule or its name. A "share" lies strictly between 0 and 1,
        a "chance" may be 0 or 1 too, and a "count" is a whole number of at least ``least``; each of these three may be
        a name, which stays a symbol. "numbers" are one number or a list, and an "array" is nested lists or their JSON.
    default
        None where there is none, or where it follows from other settings, as ``help`` then says.
    from_data
        Whether `estimate` reads it from the data, and so refuses it.
    """

    kind: Literal["model", "choice", "share", "chance", "count", "numbers", "array"]
    help: str
    default: Any = None
    choices: tuple[Any, ...] = ()
    least: int = 1
    from_data: bool = False


class Settings(TypedDict, total=False):
    """The keywords that every verb takes for an error rate. None means the default."""

    model: Annotated[
        Any,
        Setting(
            "model",
            "The rule: normal (or lda), logistic, mixture, quadratic (or qda), probit, least_squares, nearest_mean, "
            "or the one that minimises a loss in the margin, as in 'loss(exp(-w))'.",
            "normal",
        ),
    ]
    prior: Annotated[Any, Setting("share", "The probability of class 1; a name is a symbol.", "1/2")]
    fraction: Annotated[Any, Setting("share", "n1/n under separate sampling (default: the prior).", from_data=True)]
    sampling: Annotated[
        str | None,
        Setting(
            "choice",
            "Class sizes fixed, or labels drawn at random (default: the model's own).",
            choices=("separate", "mixed"),
            from_data=True,
        ),
    ]
    divisor: Annotated[
        str | None, Setting("choice", "Of the pooled covariance: n - 2, or n.", "unbiased", ("unbiased", "mle"))
    ]
    population: Annotated[
        int | None, Setting("choice", "One class's error alone (default: both, weighted).", choices=(1, 2))
    ]
    labelled: Annotated[Any, Setting("chance", "Mixture model: the chance that a label is seen.", 0, from_data=True)]
    regime: Annotated[
        str | None,
        Setting("choice", "What stays put as n grows: p, or p/n.", "fixed", ("fixed", "proportional"), from_data=True),
    ]
    test: Annotated[Any, Setting("share", "holdout: the share of the sample that is tested on.", "1/3")]
    folds: Annotated[Any, Setting("count", "kfold: the number of folds.", 10, least=2)]
    additional: Annotated[
        Any, Setting("count", "The number of new points averaged over (default: unlimited).", from_data=True)
    ]
    resamples: Annotated[Any, Setting("count", "The bootstraps: the number of resamples.", 200, least=10)]
    shift: Annotated[Any, Setting("numbers", "The mean of class 2, where class 1 is N(0, I).", from_data=True)]
    variances: Annotated[
        Any, Setting("numbers", "Those of class 2: one for all coordinates, or one each.", from_data=True)
    ]
    mislabelled: Annotated[
        Any,
        Setting("numbers", "The chance that a training label is flipped: one, or one for each class.", from_data=True),
    ]
    contamination: Annotated[
        Any, Setting("numbers", "e,v: a share e of each class has v times its covariance.", from_data=True)
    ]
    means: Annotated[Any, Setting("array", "Two mean vectors, in place of shift.", from_data=True)]
    covariances: Annotated[Any, Setting("array", "Two covariance matrices, in place of variances.", from_data=True)]


SETTINGS: dict[str, Setting] = {name: hint.__metadata__[0] for name, hint in Settings.__annotations__.items()}
