"""Help, mistyped words, and an empty database."""

import pytest


def test_help(warpback):
    assert warpback.run("help").stdout == warpback.run("--help").stdout
    assert warpback.run("help", "stats").stdout == warpback.run("stats", "--help").stdout


@pytest.mark.parametrize(
    "words, meant",
    [
        (["stat"], "'warpback stats'"),
        (["stat", "--by", "model"], "'warpback stats'"),
        (["improt", "runs/"], "'warpback import'"),
        (["list"], "'warpback ls'"),
        (["help", "comprae"], "'warpback compare'"),
        (["stats", "--latx"], "--latex"),
        (["ls", "--mark"], "--markdown"),
    ],
)
def test_a_mistyped_word_gets_a_suggestion(warpback, words, meant):
    assert f"did you mean {meant}?" in warpback.run(*words, status=2).stderr


def test_a_word_like_no_command_gets_none(warpback):
    assert "see 'warpback help'" in warpback.run("convolution", status=2).stderr


def test_an_empty_database_offers_the_examples(warpback):
    for words in (["ls"], ["stats"], ["show", "softmax"], ["compare", "a", "b"]):
        done = warpback.run(*words, status=None)
        assert "warpback import --examples" in done.stderr and not done.stdout
    added = warpback.json("import", "--examples")[0]["added"]
    assert len(warpback.json("ls", "sweep=examples")) == added > 10
    assert warpback.json("import", "--examples")[0]["unchanged"] == added
    assert "usage" in warpback.run("import", status=2).stderr
