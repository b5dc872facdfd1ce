"""The stages of the default method. docs/methods.md says what each ingredient adds."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from facegrid.arrays import Array, Arrays, Image
from facegrid.errors import InputError
from facegrid.learning.plda import Population, discriminants, expected_ratios, likelihood_terms
from facegrid.methods.method import Describer, Fitter, Matcher
from facegrid.methods.pictures import Picture
from facegrid.parameters import FACE_MODEL, SHIPPED_MODEL, load_parameters, parameter_digest, parameter_file

if TYPE_CHECKING:
    from facegrid.landmarks.face import Face

ROWS, COLUMNS = 32, 16  # cells over half the face, from the hairline and the midline; about 5 mm each
# The whole face, then 21 overlapping tiles.
REGIONS = (np.s_[:, :], *(np.s_[top : top + 8, left : left + 6] for top in range(0, 25, 4) for left in (0, 5, 10)))
_FEATURES = np.arange(ROWS * COLUMNS * 2).reshape(ROWS, COLUMNS, 2)


class Skin(Fitter):
    """Every mode of the face model fitted, and the gaps that are left."""

    kind: str = "skin"

    def parameter_digests(self) -> list[str]:
        return [parameter_digest(FACE_MODEL)]

    def makes(self) -> set[str]:
        return {"coefficients", "gaps"}

    def __call__(self, face: "Face") -> Arrays:
        from facegrid.fitting.skin import fit_skin

        coefficients, gaps_mm = fit_skin(face.relief)
        return {"coefficients": coefficients, "gaps": gaps_mm.astype(np.float16)}


class Tilts(Describer):
    """The skin's normals in the model's coordinates, with the two sides folded together."""

    kind: str = "tilts"

    def parameter_digests(self) -> list[str]:
        return [parameter_digest(FACE_MODEL)]

    def names(self) -> list[str]:
        return ["tilts", "seen"]

    def needs(self) -> set[str]:
        return {"coefficients", "gaps"}

    def __call__(self, fitted: Arrays) -> Arrays:
        from facegrid.descriptors.tilts import folded_tilts
        from facegrid.fitting.skin import skin

        tilts, seen = folded_tilts(*skin(fitted["coefficients"], fitted["gaps"].astype(np.float32)), ROWS)
        return {"tilts": tilts.ravel(), "seen": seen.astype(np.float16)}

    def pictures(self, fitted: Arrays, features: Arrays) -> list[Picture]:
        from facegrid.fitting.skin import skin
        from facegrid.geometry.surface import grid_normals

        grid, seen = skin(fitted["coefficients"], fitted["gaps"].astype(np.float32))
        colours = (grid_normals(grid) + 1) / 2 * np.where(seen, 1, 0.35)[..., None]
        return [Picture("Normals of the skin; dark where guessed", colours)]


class Mosaic(Matcher):
    """A likelihood ratio for each region, summed with the trust that both scans deserve there.

    The sum is scaled so that 0 lies halfway between the scores expected of two people and of one, which are 1 apart.
    """

    kind: str = "mosaic"
    prior: bool = True  # start from the shipped model's covariances, which know expressions, profiles and noise
    prior_repeats: PositiveFloat = 400  # the shipped variation of one person counts as so many repeat scans,
    prior_people: PositiveFloat = 1000  # and that between people as so many people
    shrinkage: PositiveFloat = 0.1
    whole: NonNegativeFloat = 3  # the weight of the whole face,
    tiles: NonNegativeFloat = 1  # and of each tile
    doubt: NonNegativeFloat = 2  # how fast trust falls where a scan is unlike the training scans
    visibility: bool = True  # trust a region as far as it was seen

    def parameter_digests(self) -> list[str]:
        return [parameter_digest(SHIPPED_MODEL)] if self.prior else []

    def needs(self) -> set[str]:
        return {"tilts", "seen"}

    def parts(self, feature_names: Sequence[str]) -> list[tuple[str, ...]]:
        return [("tilts",)]

    def part_fingerprint(self) -> str:
        return f"{self.kind} {self.version}"

    def train_part(self, features: Arrays, subjects: Array) -> Arrays:
        return vars(Population.of(features["tilts"], subjects))

    def train_merge(self, statistics: Iterable[Arrays], subjects: Array) -> Arrays:
        (own,) = (Population(**part) for part in statistics)
        people = len(np.unique(subjects))
        repeats, known, usual = len(subjects) - people, own, own
        if self.prior:
            shipped = load_parameters(parameter_file(SHIPPED_MODEL))
            prior, here = Population(shipped["mean"], shipped["within"], shipped["between"]), people / (people + 10)
            usual = prior.towards(own, here, here, here)
            shares = repeats / (repeats + self.prior_repeats), people / (people + self.prior_people)
            known = prior.towards(own, here, *shares)
        elif not repeats:
            raise InputError("without its prior, mosaic needs two training scans of at least one person")
        axes, ratios = zip(*self._discriminants(known), strict=True)
        projection, total = np.hstack(axes), usual.within + usual.between
        learnt = {
            **vars(known),
            "projection": projection,
            "ratios": np.concatenate(ratios),
            "variances": (projection * (total @ projection)).sum(axis=0),
        }
        return {name: array.astype(np.float32) for name, array in learnt.items()}

    def embed(self, features: Arrays, model: Arrays) -> Arrays:
        """A score is `vector · vector + trust · bias + bias · trust`; bias holds what depends on one scan alone."""
        coordinates = (features["tilts"] - model["mean"]) @ model["projection"]
        weights = np.array([self.whole, *[self.tiles] * (len(REGIONS) - 1)])
        vectors, trusts, biases, gains = [], [], [], []
        for region, axes in zip(REGIONS, _spans(), strict=True):
            ratios, own = model["ratios"][axes], coordinates[:, axes]
            energy = np.mean(own**2 / (ratios + 1), axis=1) + 1e-12
            vector, bias = likelihood_terms(own / np.sqrt(energy)[:, None], ratios)
            unrelated, same = expected_ratios(ratios)
            surprise = energy / np.mean(model["variances"][axes] / (ratios + 1))
            seen = features["seen"][(..., *region)].mean(axis=(1, 2), dtype=np.float32)
            trusts.append(np.maximum(surprise, 1) ** -self.doubt * (seen + 1e-3 if self.visibility else 1))
            vectors.append(vector)
            biases.append(bias - (unrelated + same) / 4)
            gains.append(same - unrelated)
        trust = np.column_stack(trusts) * np.sqrt(weights)
        trust /= np.sqrt(trust**2 @ gains + 1e-30)[:, None]  # so that one threshold holds however little is trusted
        vector = np.hstack([each * trust[:, [index]] for index, each in enumerate(vectors)])
        parts = {"vector": vector, "trust": trust, "bias": trust * np.column_stack(biases)}
        return {name: array.astype(np.float32) for name, array in parts.items()}

    def score(self, queries: Arrays, targets: Arrays) -> Array:
        scores: Array = queries["vector"] @ targets["vector"].T
        scores += queries["trust"] @ targets["bias"].T
        scores += queries["bias"] @ targets["trust"].T
        return scores

    def agreement(self, query: Arrays, target: Arrays) -> Image:
        """For two templates, (ROWS, COLUMNS): what the tiles over each cell add to the score, on average."""
        a, b = ({name: array.ravel() for name, array in template.items()} for template in (query, target))
        shares = a["trust"] * b["bias"] + a["bias"] * b["trust"]
        shares += np.add.reduceat(a["vector"] * b["vector"], [axes.start for axes in _spans()])
        total, count = np.zeros((2, ROWS, COLUMNS), np.float32)
        for region, share in zip(REGIONS[1:], shares[1:], strict=True):
            total[region] += share
            count[region] += 1
        return np.asarray(total / count)

    def _discriminants(self, population: Population) -> Iterator[tuple[Array, Array]]:
        """Each region's axes, over all the features, and their ratios."""
        within = population.within
        within = within + (self.shrinkage * within.diagonal().mean() + 1e-9) * np.eye(len(within))
        for region, span in zip(REGIONS, _spans(), strict=True):
            chosen = _FEATURES[region].ravel()
            axes, block = np.zeros((len(within), span.stop - span.start)), np.ix_(chosen, chosen)
            axes[chosen], ratios = discriminants(within[block], population.between[block], axes.shape[1])
            yield axes, ratios


def _spans() -> list[slice]:
    """Where each region's coordinates lie in a template."""
    ends = np.cumsum([min(224, _FEATURES[region].size * 2 // 5) for region in REGIONS]).tolist()
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
