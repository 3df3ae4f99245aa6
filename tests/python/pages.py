import re
from pathlib import Path


def examples(page, language):
    text = (Path(__file__).parents[2] / page).read_text()
    found = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    assert found
    return found
