import pytest

from facegrid import InputError, Matcher, Method, ScanOptions, preset
from facegrid.evaluation.settings import CustomProtocol, Scoring
from facegrid.methods.interpose import AreaWeights
from facegrid.methods.stages import STAGE_CLASSES
from facegrid.methods.subspace import Lda


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Lda(shrinkage=5), "Lda.shrinkage: it must be less than or equal to 1"),
        (lambda: Lda(shrinkage="much"), "Lda.shrinkage: it must be a number"),
        (lambda: AreaWeights(ears=1), "AreaWeights.ears: there is no such setting"),
        (lambda: Scoring(far=[]), "Scoring.far: it must not be empty"),
        (lambda: CustomProtocol(name=""), "CustomProtocol.name: it must not be empty"),
        (lambda: ScanOptions(unit="yard"), "ScanOptions.unit: it must be 'mm', 'cm' or 'm'"),
        (lambda: ScanOptions(intrinsics=(1, 2)), "ScanOptions.intrinsics: it has too few values"),
        (lambda: ScanOptions(intrinsics=(1, 2, 3, 4, 5)), "ScanOptions.intrinsics: it has too many values"),
        (lambda: ScanOptions(unit="m", scale=2), "ScanOptions: give --unit or --scale, not both"),
        (lambda: Method(), "Method.preprocess: this setting is required"),
        (lambda: Method(**dict(preset("mosaic")) | {"fit": Lda()}), "Method.fit: it is not of the right kind"),
        (
            lambda: Method(**dict(preset("mosaic")) | {"match": {"kind": "lda", "shrinkage": 5}}),
            "Method.match.shrinkage: it must be less than or equal to 1",
        ),
    ],
)
def test_a_wrong_setting_raises_an_input_error_that_is_a_value_error(make, message):
    with pytest.raises(ValueError) as raised:
        make()
    assert (raised.type, str(raised.value)) == (InputError, message)


def test_every_stage_refuses_an_unknown_setting():
    stages = [cls for cls in STAGE_CLASSES.values() if cls.__module__.startswith("facegrid.")]
    assert len(stages) > 15
    for cls in stages:
        with pytest.raises(InputError, match=f"^{cls.__name__}"):
            cls(unheard=1)


def test_a_users_own_stage_does_too():
    class Scaled(Lda):
        factor: float = 1

    assert isinstance(Scaled(factor=2), Matcher)
    with pytest.raises(InputError, match=r"Scaled\.factor: it must be a number"):
        Scaled(factor="two")
