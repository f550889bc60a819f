"""Many chats with fenced kernels: a search skips quoted versions, and still misses none."""

import json
import subprocess

import pytest
from importing import query, write
from support import BINARY

CHATS = 210  # enough for a scan


def kernel(name):
    return f"__global__ void {name}() {{}}\n"


def write_chat(warpback, number, padding=0):
    reply = f"Try this.\n```cuda\n{kernel(f'chat_{number}_')}```\n" + "words " * padding
    messages = [
        {"role": "user", "content": f"Task {number}."},
        {"role": "assistant", "content": reply},
    ]
    return write(warpback, f"chats/{number:03}.json", json.dumps(messages)).parent


@pytest.fixture
def chats(warpback):
    warpback.run("import", [write_chat(warpback, number) for number in range(CHATS)][0])
    assert query(warpback, "SELECT count(*) FROM quoted_texts") == [(CHATS,)]


def test_a_quoted_version_is_still_found_as_code(warpback, chats):
    assert [hit["in"] for hit in warpback.json("grep", "chat_77_")] == ["code", "reasoning"]
    assert [hit["in"] for hit in warpback.json("grep", "chat_77_", "--in", "code,task")] == ["code"]


def test_and_in_another_run_that_does_not_quote_it(warpback, chats):
    warpback.run("import", write(warpback, "alone.cu", kernel("chat_77_")))
    chat, alone = warpback.run("grep", "-l", "chat_77_").stdout.split()
    warpback.run("rm", chat)
    assert warpback.run("grep", "-l", "chat_77_").stdout.split() == [alone]


def test_a_large_import_can_be_read_meanwhile_and_ends_in_the_usual_journal(warpback):
    (folder,) = {write_chat(warpback, number, padding=20_000) for number in range(CHATS)}
    warpback.run("ls")
    usual = query(warpback, "PRAGMA journal_mode")
    with subprocess.Popen([BINARY, "import", folder], env=warpback.env) as importer:
        while importer.poll() is None:
            warpback.run("ls", "--ids")
    assert importer.returncode == 0
    assert query(warpback, "PRAGMA journal_mode") == usual
    assert query(warpback, "PRAGMA integrity_check") == [("ok",)]
    assert len(warpback.json("ls")) == CHATS
