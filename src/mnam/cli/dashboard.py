"""`mnam dashboard`: a ready workspace in a W&B project."""

from mnam.config.arguments import options_and_words
from mnam.config.passwords import one_line
from mnam.config.plain import from_plain
from mnam.config.settings import LoggerSettings
from mnam.errors import InputError
from mnam.sweeps.composing import require_wandb


def run(arguments: list[str]) -> None:
    given, words = options_and_words(arguments)
    if words:
        raise InputError(f"Cannot read '{words[0]}'. Write project=NAME or entity=NAME.")
    logger = from_plain(LoggerSettings, {key.removeprefix("logger."): value for key, value in given.items()})
    require_wandb("wandb_workspaces", "mnam dashboard")
    from mnam.runs.wandb_runs import has_login, import_wandb

    if not has_login():
        raise InputError("A dashboard is made on W&B's server. Run `wandb login` first.")
    from mnam.runs.wandb_dashboard import dashboard

    try:
        entity = logger.entity or import_wandb().Api().default_entity
        print(f"The dashboard is at {dashboard(entity, logger.project).save().url}")
    except Exception as error:
        raise InputError(f"W&B did not save the dashboard. {one_line(error)}") from error
