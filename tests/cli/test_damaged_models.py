"""A damaged model file is refused, and the command that made it makes it anew."""

from pathlib import Path

import pytest

from mnam import InputError, load

TABLE = ("data=linear", "data.rows=60", "family=gaussian", "k=1", "by=x", "out=run")


def flipped(content, position, bits=0x01):
    return content[:position] + bytes([content[position] ^ bits]) + content[position + 1 :]


def test_a_flipped_byte_is_noticed_anywhere(house_model, tmp_path):
    house_model.save(path := tmp_path / "model.safetensors")
    content = path.read_bytes()
    header, digest = 8 + int.from_bytes(content[:8], "little"), content.index(b"digest")
    # Every byte of the length, the format and the digest, and a sample of the others.
    positions = {*range(8), *range(digest - 30, digest + 80), *range(0, header, 41), header - 1}
    for position in (*positions, *range(header, len(content), 499), len(content) - 1):
        for bits in (0x01, 0x03):
            path.write_bytes(flipped(content, position, bits))
            with pytest.raises(InputError, match="damaged"):
                load(path)


@pytest.mark.parametrize(
    ("verb", "folder"), [("fit", "run"), ("fit", "run/folds/0"), ("evaluate", "run/folds/0")]
)
def test_the_same_command_makes_it_anew(verb, folder, command):
    command(verb, *TABLE)
    path, curves = Path(folder, "model.safetensors"), Path("run/curves.csv").read_bytes()
    content = path.read_bytes()
    for damaged in (flipped(content, len(content) // 2), content[:-9]):
        path.write_bytes(damaged)
        assert "damaged" in command("predict", f"run={folder}", "data=linear", fails=True)
        assert "This run is already done" not in command(verb, *TABLE)
        assert path.read_bytes() == content and Path("run/curves.csv").read_bytes() == curves
    assert "This run is already done" in command(verb, *TABLE)
