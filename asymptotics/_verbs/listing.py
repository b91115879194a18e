"""What can be done with each estimator under each model."""

from dataclasses import dataclass

from asymptotics._families.classification.builtin import MODELS
from asymptotics._families.classification.catalogue import CATALOGUE, verbs_of


@dataclass(frozen=True)
class Listing:
    """``verbs`` has, by model, those of "derive", "exact" and "simulate" that apply to the estimator."""

    name: str
    definition: str
    verbs: dict[str, tuple[str, ...]]


def estimators() -> list[Listing]:
    """The named estimators, with their definitions and the verbs that apply under each model."""
    return [
        Listing(name, entry.definition, {model.name: verbs_of(entry, model) for model in MODELS.values()})
        for name, entry in CATALOGUE.items()
    ]
