"""`mnam fit`: one model from all rows, with its report."""

from mnam.cli.stages import fold_in, publish
from mnam.config.settings import RunSettings
from mnam.errors import InputError
from mnam.evaluation import splits
from mnam.evaluation.results import Results
from mnam.fitted.file import FILE_NAME, load_model, require_savable, save_model, saved_model
from mnam.fitting.fit import check, fit
from mnam.io.console import progress_bar, say
from mnam.runs.folder import claim, fingerprint
from mnam.runs.loading import load_table, reprinted


def run(settings: RunSettings) -> None:
    if settings.model.is_baseline:
        raise InputError("A baseline can be evaluated but not saved. Use model=mnam, pnam or nam.")
    require_savable(settings)
    table, data_hash = load_table(settings)
    if reprinted("fit", settings, data_hash):
        return
    check(table.dataset, settings)
    number, scored = splits.featured_fold(table.dataset, settings.folds), []
    if settings.report or settings.by is not None:
        scored = [splits.folds(table.dataset, settings)[number]]
    with claim("fit", settings, data_hash) as folder:
        if not (model := saved_model(folder.path, settings.family.plugin)):
            if folder.has(FILE_NAME):
                say("The saved model is damaged, and is fitted again.")
            with progress_bar("All rows") as progress:
                result = fit(table.dataset, settings, progress)
            save_model(result.model.of_table(table, settings.data), folder.output(FILE_NAME))
            say(f"Fitted all rows in {result.seconds:.1f} s.")
            model = load_model(folder.path, settings.family.plugin)
        say(f"The family is {model.target.described()}.")
        for note in model.notes:
            say(note)
        for _, test in scored:
            folder.note(split_hash=fingerprint(table.dataset.target, test))
            say(f"Held-out scores come from one extra fit, which leaves {len(test):,} rows out.")
        done = [fold_in(folder, number, table, split, settings) for split in scored]
        publish(folder, Results("fit", settings, table, scored, done, model))
    say(
        f"The model is in {folder.path}"
        + (f". Open {folder.path / 'report.html'}" if settings.report else "")
    )
