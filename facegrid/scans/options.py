"""What a user may state about scan files that the files do not say."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from facegrid.fields import FrozenSettings

MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0}
_EXCLUDES = {
    "unit": ("scale",),
    "scale": ("unit",),
    "intrinsics": ("pixel_size", "depth_step"),
    "pixel_size": ("intrinsics",),
}


def _lower(value: Any) -> Any:
    return value.strip().lower().removeprefix("+") if isinstance(value, str) else value


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Unit = Annotated[Literal["mm", "cm", "m"], BeforeValidator(_lower)]
Axis = Annotated[Literal["x", "y", "z", "-x", "-y", "-z"], BeforeValidator(_lower)]
Length = Annotated[float, Field(gt=0)]
Intrinsics = Annotated[tuple[Length, Length, float, float], BeforeValidator(_split)]


class ScanOptions(FrozenSettings):
    """What the user states about scan files. A unit or axes that are left as None are found from the face.

    Attributes:
        unit: of the coordinates, or of a depth image's values.
        scale: millimetres in one unit of the file, for a unit with no name.
        up, forward: the axes along which the top of the head and the nose point. State both or neither.
        intrinsics: fx, fy, cx and cy of the camera that took the depth images, in pixels.
        pixel_size: millimetres a pixel, for orthographic depth images.
        depth_step: millimetres towards the viewer for each grey level of an orthographic image, so negative
            where the values are distances. By default the same as `pixel_size`.
    """

    model_config = ConfigDict(allow_inf_nan=False)

    unit: Unit | None = None
    scale: Length | None = None
    up: Axis | None = None
    forward: Axis | None = None
    intrinsics: Intrinsics | None = None
    pixel_size: Length | None = None
    depth_step: float | None = None

    @model_validator(mode="after")
    def _check_agreement(self) -> Self:
        if self.unit and self.scale:
            raise ValueError("give --unit or --scale, not both")
        if bool(self.up) != bool(self.forward):
            raise ValueError("give both --up and --forward (such as --up z --forward -y), or neither")
        if self.up and self.forward and self.up[-1] == self.forward[-1]:
            raise ValueError("--up and --forward must be different axes")
        if self.intrinsics and self.pixel_size:
            raise ValueError("give --intrinsics for a camera or --pixel-size for an orthographic image, not both")
        if self.depth_step is not None and not (self.depth_step and self.pixel_size):
            raise ValueError("--depth-step needs --pixel-size, and cannot be 0; for a camera's images use --scale")
        return self

    @property
    def mm_per_unit(self) -> float | None:
        """The millimetres in one unit of the file, from `unit` or `scale`, or None if neither is stated."""
        return MM_PER_UNIT[self.unit] if self.unit else self.scale

    def overlaid(self, other: "ScanOptions") -> "ScanOptions":
        """Combine two sets of options.

        Args:
            other: the more specific options. What they state wins, also over a field that it excludes: their
                `unit` removes this one's `scale`, and their `intrinsics` remove this one's `pixel_size`.

        Returns:
            New options, with this one's value for everything else.
        """
        winning = other.model_dump(exclude_none=True)
        excluded = {name for field in winning for name in _EXCLUDES.get(field, ())}
        return ScanOptions(**self.model_dump(exclude=excluded) | winning)
