"""Loading a run's table, and answering from its folder when it is finished. Nothing here imports torch."""

from mnam.columns.prepare import Prepared, prepare
from mnam.config.settings import RunSettings
from mnam.datasets.named import load_frame
from mnam.fitting.units import copies
from mnam.io.console import say, show_columns, show_metrics
from mnam.io.names import counted
from mnam.runs.folder import fingerprint, finished


def load_table(settings: RunSettings) -> tuple[Prepared, str]:
    """The table, after printing how it was taken, and its hash."""
    table = prepare(load_frame(settings.data), settings.data, settings.by)
    data = table.dataset
    say(f"Predicting '{data.target_name}' from {len(data):,} of {table.n_input_rows:,} rows.\n")
    show_columns(table.columns, table.notes)
    if settings.keep_together and data.times is None and data.groups is None:
        if data.ids is not None:
            name = f"'{data.id_name}'" if data.id_name else "id"
            say(f"Rows with the same {name} stay in one fold, so scores hold for new ones.")
        elif (codes := copies(data)) is not None:
            repeats = counted(len(data) - 1 - int(codes.max()), "row")
            say(f"A row that repeats another's features stays in its fold: {repeats} here.")
    times = [c.name for c in table.schema.columns if c.kind == "date" or c.name.lower() in ("date", "year")]
    if times and not (settings.data.time or settings.data.group):
        say(f"Rows are split at random. If you will predict later times, set data.time='{times[0]}'.")
    roles = (data.target, data.weights, data.groups, data.times, table.rows, table.ids, table.by)
    return table, fingerprint(data.features, *roles, str(table.n_input_rows).encode())


def reprinted(verb: str, settings: RunSettings, data_hash: str) -> bool:
    """Print the result if `out` already holds all of it."""
    if run := finished(verb, settings, data_hash):
        if "metrics.json" in run.written():
            show_metrics(run.read("metrics.json"))
        say(f"This run is already done. Results are in {run.path}")
    return run is not None
