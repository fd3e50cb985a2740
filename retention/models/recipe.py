"""All that is needed, beside the data, to train the same model again."""

from dataclasses import dataclass

from retention.errors import InputError
from retention.wording import quoted

IMBALANCE = {
    "none": "Leave the classes as they are, and move the threshold instead.",
    "class-weights": "Count each leaver for more.",
    "smote": "Add synthetic leavers between real ones.",
    "undersample": "Drop stayers at random until the classes are even.",
}


@dataclass(frozen=True)
class Recipe:
    learner: str = "blend"
    imbalance: str = "none"
    smote_multiple: int = 3
    smote_neighbours: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        if self.imbalance not in IMBALANCE:
            raise InputError(f'There is no imbalance option "{self.imbalance}". Choose from {quoted(IMBALANCE)}.')
        for name, value, low, high in (
            ("SMOTE multiple", self.smote_multiple, 2, 15),
            ("number of SMOTE neighbours", self.smote_neighbours, 1, 10),
            ("seed", self.seed, 0, 2**31 - 1),
        ):
            if not low <= value <= high:
                raise InputError(f"The {name} is {value}. It must be from {low} to {high:,}.")
