"""What the fields of all settings share."""

from pydantic import BeforeValidator

ONE_OR_MANY = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value,))
