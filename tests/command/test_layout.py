"""The source keeps the layout that docs/architecture.md describes."""

import re
from collections import Counter

from support import ROOT

# A folder may include itself and those of lower ranks.
RANKS = {
    "core/base": 0,
    "core/system": 1,
    "core/lex": 1,
    "core/model": 2,
    "core/diff": 2,
    "core/store": 3,
    "core/query": 4,
    "core/search": 5,
    "core/explain": 5,
    "core/tally": 5,
    "import": 6,
    "gpu": 6,
    "tui": 7,
    "cli": 8,
}
SOURCES = [
    path.relative_to(ROOT)
    for top in ("core", "import", "gpu", "tui", "cli")
    for path in (ROOT / top).rglob("*.*")
    if "__pycache__" not in path.parts
]


def layer_of(path):
    return next((layer for layer in RANKS if str(path).startswith(layer + "/")), None)


def test_no_include_points_up():
    edges = [
        (source, header)
        for source in SOURCES
        for header in re.findall(r'^#include "(.*)"', (ROOT / source).read_text(), re.M)
        if layer_of(header) not in (None, layer_of(source))
    ]
    assert edges
    assert [edge for edge in edges if RANKS[layer_of(edge[1])] >= RANKS[layer_of(edge[0])]] == []


def test_no_folder_is_crowded():
    counts = Counter(str(source.parent) for source in SOURCES)
    assert {folder: count for folder, count in counts.items() if count > 30} == {}
