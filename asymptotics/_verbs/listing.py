"""What can be done with each estimator under each model."""

from dataclasses import dataclass

from asymptotics._expansion.table import Display, Record, Tabular
from asymptotics._families.classification.builtin import MODELS
from asymptotics._families.classification.catalogue import CATALOGUE, verbs_of

_KEY = (
    "d: derive and check, e: exact, s: simulate and rank; for the mean and the bias, under the default settings.",
    "exact also gives the variance and mse of actual and of formulas without w.",
)


@dataclass(frozen=True)
class Listing:
    """One named estimator. For each model, ``verbs`` has those of "derive", "exact" and "simulate" that apply."""

    name: str
    definition: str
    verbs: dict[str, tuple[str, ...]]


class Listings(Tabular, list[Listing]):
    """The outcome of `estimators`: a list that is also a table."""

    def _records(self) -> list[Record]:
        return [
            {"estimator": entry.name, "model": model}
            | {verb: verb in verbs for verb in ("derive", "exact", "simulate")}
            | {"definition": entry.definition}
            for entry in self
            for model, verbs in entry.verbs.items()
        ]

    def _display(self) -> Display:
        rows = [
            [e.name, *(" ".join(verb[0] for verb in verbs) or "-" for verbs in e.verbs.values()), e.definition]
            for e in self
        ]
        return Display(
            rows=[["estimator", *(model.name for model in MODELS.values()), "definition"], *rows], below=_KEY
        )


def estimators() -> Listings:
    """List the named estimators of error rates, with their definitions and the verbs that apply under each model.

    The list prints as a table. Each entry has a ``name``, a ``definition``, and its ``verbs`` by model.
    """
    return Listings(
        Listing(name, entry.definition, {model.name: verbs_of(entry, model) for model in MODELS.values()})
        for name, entry in CATALOGUE.items()
    )
