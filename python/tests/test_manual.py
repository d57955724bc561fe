import re
import shutil

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(page, samples, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (samples.parent / page).read_text(), re.DOTALL)
    assert blocks
    shutil.copytree(samples, tmp_path / "sample-data")
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks), page, "exec"), {"__name__": "manual"})  # noqa: S102
