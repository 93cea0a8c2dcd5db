"""One pass over the arguments, so that paths and column names reach the config exactly as typed."""

import re
from pathlib import Path

TEXT_KEYS = {
    *("out", "run", "by", "config", "logger.project", "logger.entity", "logger.group"),
    *(
        f"data.{key}"
        for key in (
            "path",
            "target",
            "sheet",
            "weight",
            "group",
            "time",
            "exposure",
            "id",
            "separator",
            "encoding",
        )
    ),
}
LIST_KEYS = {
    *("periodic", "logger.tags"),
    *(f"data.{key}" for key in ("features", "drop", "categorical", "numeric", "missing")),
}
NUMBER_LIST_KEYS = {"quantiles", "above"}

_QUOTED = r"""'[^']*'|"[^"]*\""""
_ITEM = re.compile(rf"\s*({_QUOTED}|(?:\([^()]*\)|\[[^\[\]]*\]|[^,])*?)\s*(?:,|$)")


def protect(argument: str, multirun: bool) -> str:
    """Quote a value that Hydra would reject, retype or expand. Under `-m`, commas still separate."""
    key, equals, value = argument.partition("=")
    name = key.lstrip("+")
    if not equals or value == "null" or (name == "periodic" and "{" in value):
        return argument
    if name in TEXT_KEYS:
        sweeps = multirun and name not in ("out", "config", "data.separator")
        return f"{key}={','.join(map(quote, _items(value) if sweeps else [value]))}"
    if name in LIST_KEYS:
        return f"{key}={','.join(map(_quote_list, _items(value) if multirun and value else [value]))}"
    if name in NUMBER_LIST_KEYS and not multirun and not value.startswith("["):
        return f"{key}=[{value}]"
    return argument


def options_and_words(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """For the verbs that are not Hydra apps: `key=value` or `--key value`, and the other arguments."""
    options, words, rest = {}, [], iter(arguments)
    for argument in rest:
        key, equals, value = argument.partition("=")
        if key.startswith("--"):
            options[key[2:]] = value if equals else next(rest, "")
        elif equals and re.fullmatch(r"[\w.]+", key) and not Path(argument).is_dir():
            options[key] = value
        else:
            words.append(argument)
    return options, words


def unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


def escaped(text: str) -> str:
    """Text that OmegaConf will not take for an interpolation."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def _items(text: str) -> list[str]:
    """Split at the commas outside quotes and brackets."""
    return [item for item in _ITEM.findall(text) if item]


def _quote_list(text: str) -> str:
    inside = text[1:-1] if re.fullmatch(rf"\[(?:{_QUOTED}|\[[^\[\]]*\]|[^\[\]])*+\]", text) else text
    return f"[{','.join(map(quote, _items(inside)))}]"


def quote(text: str) -> str:
    # In Hydra's grammar a backslash is special only before a quote, the closing one included.
    return "'" + re.sub(r"(\\*)('|\Z)", lambda m: m[1] * 2 + (m[2] and "\\'"), escaped(unquoted(text))) + "'"
