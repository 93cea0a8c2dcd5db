"""Each mistake gets one line, a non-zero exit and no folder. The `command` fixture checks the first two."""

import io
import sys
from pathlib import Path

import numpy as np
import pytest

from mnam.io.console import show_table


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.rename(columns={"price": "prices"}), "Did you mean 'prices'"),
        (lambda t: t.assign(price=t["town"]), "holds text"),
        (lambda t: t.assign(price=3), "constant"),
        (lambda t: t[:6], "Too few rows"),
        (lambda t: t.assign(age=t["age"].fillna(np.inf)), "'age' has an infinite value"),
        (lambda t: t.rename(columns={"age": "size"}), "repeats 'size'"),
    ],
)
def test_a_bad_table(command, make_houses, change, message):
    change(make_houses()).to_csv("houses.csv", index=False)
    assert message in command("fit", "data.path=houses.csv", "data.target=price", "out=run", fails=True)
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evalute", "Did you mean 'evaluate'"),
        ("fit data.path=absent.csv data.target=y", "does not exist"),
        ("fit data=linear model=gbt", "baseline"),
        ("evaluate model=mnan", "mnam, nam, pnam"),
        ("evaluate memebrs=3", "Did you mean 'members'"),
        ("evaluate data.taget=y", "Did you mean 'target'"),
        ("evaluate +extra=1", "no setting 'extra'"),
        ("evaluate algorithm=em", "'st' or 'ht'"),
        ("evaluate k=0", "k=0 is not valid"),
        ("evaluate k=2,3", "Add -m"),
        ("evaluate quantiles=90", "less than 1"),
        ("evaluate houses.csv", "key=value"),
        ("evaluate config=absent.yaml", "absent.yaml"),
        ("evaluate data=linear data.rows=12 folds=20", "folds=20"),
        ("evaluate data=linear by=z", "no column 'z'"),
        ("evaluate data=linear periodic=z:24", "no column 'z'"),
        ("evaluate data=linear periodic=x:weekly", "not a period"),
        ("predict data.path=new.csv", "run=FOLDER"),
        ("predict run=absent data.path=new.csv", "no model at"),
    ],
)
def test_a_bad_command(command, line, message):
    assert message in command(*line.split(), fails=True)
    assert not list(Path().iterdir())


def test_a_bad_prediction(command, house_model, new_houses):
    Path("model").mkdir()
    house_model.save("model")
    new_houses.to_csv("new.csv")
    new_houses.drop(columns="age").to_csv("short.csv")
    assert "lacks 'age'" in command("predict", "run=model", "data.path=short.csv", fails=True)
    assert "data.path" in command("predict", "run=model", fails=True)
    assert "another out" in command(
        "predict", "run=model", "data.path=new.csv", "out=model", "overwrite=true", fails=True
    )
    assert "is a file" in command("predict", "run=model", "data.path=new.csv", "out=new.csv", fails=True)
    Path("cut").write_bytes(Path("model/model.safetensors").read_bytes()[:-10])
    assert "cut short" in command("predict", "run=cut", "data.path=new.csv", fails=True)
    assert not Path("runs").exists()


def test_names_print_as_they_are_and_never_break_a_narrow_encoding(monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "ascii"))
    show_table(["column"], [["[bold]a[/] :cat:"], ["価"]])
    assert b"[bold]a[/] :cat:" in stream.buffer.getvalue() and rb"\u4fa1" in stream.buffer.getvalue()
