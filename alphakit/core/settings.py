"""The base class of all settings, and constrained numeric types for their fields."""

import difflib
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from alphakit.core.errors import AlphakitError

Count = Annotated[int, Field(ge=1)]
CountOrZero = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
UnitInterval = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """Strictly typed values. A field's docstring becomes its comment in params.yaml."""

    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @classmethod
    def parse(cls, values: Any, source: object) -> Self:
        """Validate `values`, or raise an AlphakitError that names `source` and each invalid key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise AlphakitError(f"{source}: {_format_validation_error(error)}") from None

    def copy_with_overrides(self, **values: Any) -> Self:
        """Return a validated copy with the fields in `values` replaced. None values are ignored."""
        overrides = {name: value for name, value in values.items() if value is not None}
        return self.parse(self.model_dump() | overrides, "settings")


def _format_validation_error(error: ValidationError) -> str:
    details_by_key = {".".join(map(str, detail["loc"])): detail for detail in error.errors()}
    missing_keys = [key for key, detail in details_by_key.items() if detail["type"] == "missing"]
    messages = []
    for key, detail in details_by_key.items():
        if detail["type"] == "extra_forbidden":
            suggestions = difflib.get_close_matches(key, missing_keys, n=1, cutoff=0.8)
            missing_keys = [missing_key for missing_key in missing_keys if missing_key not in suggestions]
            messages.append(
                f"unknown key {key}" + (f" (did you mean {suggestions[0]}?)" if suggestions else "")
            )
        elif detail["type"] == "value_error":
            messages.append(f"{key}: {detail['ctx']['error']}".removeprefix(": "))
        elif detail["type"] == "model_type":
            messages.append(f"{key or 'the file'} should hold `key: value` lines")
        elif detail["type"] != "missing":
            messages.append(f"{key} is {detail['input']!r:.60}, but {detail['msg'].removeprefix('Input ')}")
    return "; ".join(messages + [f"{key} is missing" for key in missing_keys])
