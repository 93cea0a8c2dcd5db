"""Settings to and from plain nested dictionaries, with every mistake refused in one line."""

from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from mnam.errors import InputError, suggest

Settings = TypeVar("Settings")


def from_plain(kind: type[Settings], values: dict[str, Any]) -> Settings:
    """Check a dictionary against a settings class. Keys that are absent take their defaults."""
    try:
        return _adapter(kind).validate_python((_checked(kind(), values, ""),))[0]  # type: ignore[arg-type]
    except ValidationError as error:
        raise InputError(_first_mistake(error)) from None


def to_plain(settings: Any) -> dict[str, Any]:
    """The inverse of `from_plain`, in JSON types, with a plugin written as `_target_` and its options."""
    return _plain(settings)


def flattened(plain: dict[str, Any], separator: str = ".") -> dict[str, Any]:
    """Nested dictionaries as one, with keys such as `shape.hidden`."""
    flat: dict[str, Any] = {}
    for key, value in plain.items():
        if isinstance(value, dict):
            flat |= {f"{key}{separator}{inner}": x for inner, x in flattened(value, separator).items()}
        else:
            flat[key] = value
    return flat


def unknown_key(key: str, choices: list[str]) -> InputError:
    """The error for a key that is not among its node's `choices`."""
    hint = suggest(key.rpartition(".")[2], choices)
    return InputError(f"There is no setting '{key}'.{hint} The choices are: {', '.join(choices)}.")


@cache
def _adapter(kind: type) -> TypeAdapter:
    # Pydantic takes no config for a bare dataclass, so it is validated inside a tuple.
    return TypeAdapter(tuple[kind], config=ConfigDict(coerce_numbers_to_str=True, extra="forbid"))  # type: ignore[valid-type]


def _checked(defaults: Any, values: dict[str, Any], prefix: str) -> dict[str, Any]:
    """Refuse unknown keys, except beside `_target_`, where they are the plugin's options."""
    names = [field.name for field in fields(defaults) if field.name != "plugin"]
    checked = {key: value for key, value in values.items() if key in names}
    others = {key: value for key, value in values.items() if key not in names}
    if "_target_" in others and hasattr(defaults, "plugin"):
        checked["plugin"] = {"path": others.pop("_target_"), "options": others}
    elif others:
        raise unknown_key(f"{prefix}{next(iter(others))}", names)
    for key, value in checked.items():
        if is_dataclass(node := getattr(defaults, key)) and isinstance(value, dict):
            checked[key] = _checked(node, value, f"{prefix}{key}.")
        elif isinstance(value, bool) and not isinstance(node, bool):
            raise InputError(f"{prefix}{key}={value} is not valid: it is not a switch.")
    return checked


def _first_mistake(error: ValidationError) -> str:
    def key_of(problem: Any) -> str:
        # A location also names the branch of a union that failed, such as "constrained-int".
        return ".".join(str(part) for part in problem["loc"][1:] if str(part).replace("_", "").isalnum())

    problems = error.errors()
    first, key = problems[0], key_of(problems[0])
    if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
        return str(cause)
    if first["type"] == "missing":
        return f"{key} is missing."
    wanted = [problem["msg"].partition(", unable")[0] for problem in problems if key_of(problem) == key]
    expected = ", or ".join(message.removeprefix("Input should be ") for message in wanted)
    return f"{key}={first['input']} is not valid: expected {expected}."


def _plain(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if not is_dataclass(value):
        return value
    plain = {field.name: getattr(value, field.name) for field in fields(value)}
    if plugin := plain.pop("plugin", None):
        plain |= {"_target_": plugin.path, **plugin.options}
    return _plain(plain)
