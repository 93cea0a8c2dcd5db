"""The `mnam` command: choose the verb, and turn a user's mistake into one line and a non-zero exit."""

import atexit
import gc
import sys
from importlib import import_module
from importlib.metadata import version

from mnam.cli.help import OVERVIEW, VERBS
from mnam.config.passwords import safe_message
from mnam.errors import InputError, suggest


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:
        # Looking for garbage among the imports' million objects would add a third to start-up and exit.
        gc.set_threshold(10_000)
        atexit.register(gc.freeze)
    verb, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        _dispatch(verb, rest)
    except (InputError, OSError) as error:
        print(safe_message(f"mnam: {error}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("mnam: interrupted. The same command with the same out continues.", file=sys.stderr)
        return 130
    return 0


def _dispatch(verb: str, arguments: list[str]) -> None:
    if verb in ("-h", "--help", "help"):
        print(OVERVIEW, end="")
    elif verb == "--version":
        print(f"mnam {version('mnam')}")
    elif verb not in VERBS:
        raise InputError(
            f"There is no verb '{verb}'.{suggest(verb, VERBS)} The choices are: {', '.join(VERBS)}."
        )
    elif {"-h", "--help"} & set(arguments):
        print(VERBS[verb], end="")
    elif verb in ("table", "dashboard"):
        import_module(f"mnam.cli.{verb}").run(arguments)
    else:
        from mnam.cli.app import run_app

        run_app(verb, arguments)
