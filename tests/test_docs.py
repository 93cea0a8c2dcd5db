import re
from pathlib import Path

import yaml

from mnam.config.plain import flattened, to_plain
from mnam.config.settings import RunSettings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_documented_defaults_are_the_real_ones():
    defaults = flattened(to_plain(RunSettings())) | {"model.options": {}}
    documented = re.findall(
        r"^\| `([\w.]+)` \| `([^`]+)` \|", (ROOT / "docs/configuration.md").read_text(), re.M
    )
    assert len(documented) > 30
    assert {key: yaml.safe_load(value) for key, value in documented} == {
        key: defaults[key] for key, _ in documented
    }


def test_links_lead_to_files_and_headings():
    for page in PAGES:
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
                assert anchor in [re.sub(r"[^\w\- ]", "", h.lower()).replace(" ", "-") for h in headings]
