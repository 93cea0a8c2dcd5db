"""Figure 5: which mode of length of stay against ethnicity is active, by type of admission."""

from experiments.paper.figure3 import model_of, write_labelled
from experiments.paper.runner import Runner
from mnam import plots


def main(runner: Runner) -> None:
    for source in runner.sources("mimic"):
        model = model_of(runner, source)
        kinds = model.curves().query("term == 'admission_type' and kind == 'level'")["level"].unique()
        figure = plots.activation(model, "ethnicity", [{"admission_type": kind} for kind in kinds])
        write_labelled(runner, "figure5", source, figure)
