"""Builds small example transcripts in the agents' formats."""

import json

from importing import query, write

KERNEL = "__global__ void scale(float* x) {\n    const int block = 128;\n    x[0] *= 2;\n}\n"
TASK = """import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return x * 2


def get_inputs():
    return [torch.randn(8)]
"""


# An entry file that loads a CUDA file, which includes a header.
LOADER = """from pathlib import Path

from torch.utils.cpp_extension import load

module = load("scale", [str(Path(__file__).parent / "src" / "k.cu")])


class ModelNew:
    pass
"""
HEADER = "#pragma once\nconstexpr int tile = 16;\n"
INCLUDER = '#include "tile.h"\n' + KERNEL
THREE_FILES = {"solution.py": LOADER, "src/k.cu": INCLUDER, "src/tile.h": HEADER}


def packed(files):
    return "".join(f"=== file {path} ===\n{text}\n" for path, text in files.items())


def with_tile(size):
    return THREE_FILES | {"src/tile.h": HEADER.replace("16", str(size))}


def with_block(size):
    return KERNEL.replace("128", str(size))


def heredoc(path, text, mark="'EOF'"):
    return f"cat > {path} <<{mark}\n{text}EOF\n"


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


class Claude:
    """A saved session, with one call in each turn."""

    def __init__(self, prompt="Make it faster.", **envelope):
        self.envelope = {"sessionId": "example", "cwd": "/project", "parentUuid": None} | envelope
        self.records = []
        self.add("user", {"content": prompt})

    def add(self, kind, message, **more):
        uuid = f"{self.envelope.get('agentId')}-{len(self.records)}"
        self.records.append(self.envelope | {"type": kind, "uuid": uuid, "message": message} | more)

    def call(self, tool, arguments, result="done", details=None, **flags):
        name = f"call{len(self.records)}"
        use = {"type": "tool_use", "id": name, "name": tool, "input": arguments}
        self.add("assistant", {"id": name, "model": "example-model", "content": [use]})
        if result is not None:
            answer = {"type": "tool_result", "tool_use_id": name, "content": result} | flags
            self.add("user", {"content": [answer]}, toolUseResult=details)
        return self

    def write(self, text=KERNEL, path="/project/k.cu"):
        return self.call("Write", {"file_path": path, "content": text})

    def write_all(self, files):
        return self.bash("".join(heredoc(path, text) for path, text in files.items()))

    def edit(self, old, new, path="/project/k.cu", **options):
        change = {"file_path": path, "old_string": str(old), "new_string": str(new)}
        return self.call("Edit", change, **options)

    def bash(self, command, output="", failed=False):
        return self.call("Bash", {"command": command}, output, is_error=failed)

    def read(self, text, path="/project/k.cu", **window):
        lines = list(enumerate(text.split("\n"), 1))[window.get("offset", 1) - 1 :]
        listing = "\n".join(f"{n}\t{line}" for n, line in lines[: window.get("limit")])
        return self.call("Read", {"file_path": path} | window, listing)


class Codex:
    """A rollout, with one call in each turn."""

    def __init__(self, **meta):
        self.records = []
        self.add("session_meta", id=meta.pop("id", "example"), cwd="/project", **meta)

    def add(self, kind, **payload):
        self.records.append({"type": kind, "payload": payload})
        return self

    def call(self, tool, text, output, changes=None):
        name = f"call{len(self.records)}"
        self.add("response_item", type="custom_tool_call", name=tool, input=text, call_id=name)
        if changes:
            self.add("event_msg", type="patch_apply_end", success=True, changes=changes)
        return self.add(
            "response_item", type="custom_tool_call_output", call_id=name, output=output
        )

    def bash(self, command, output=""):
        header = "Process exited with code 0\nOutput:\n"
        return self.call("exec_command", json.dumps({"cmd": command}), header + output)


def terminal_log(*steps):
    """An ATIF trajectory from pairs of keystrokes and the screen after them."""
    return {
        "schema_version": "ATIF-v1.7",
        "steps": [
            {
                "source": "agent",
                "tool_calls": [
                    {"function_name": "bash_command", "arguments": {"keystrokes": keys}}
                ],
                "observation": {"results": [{"content": screen}]},
            }
            for keys, screen in steps
        ],
    }


def load(warpback, log, *flags):
    """Imports a builder, a list of records or one record, and returns the runs."""
    records = [log] if isinstance(log, dict) else getattr(log, "records", log)
    warpback.run("import", write(warpback, "log.jsonl", json_lines(records)), *flags)
    return warpback.json("ls")


def history(warpback, log, *flags):
    """Each state of a kernel file: its text, ("doubtful", text) or "gap"."""
    load(warpback, log, *flags)
    rows = query(
        warpback,
        """SELECT fidelity, CAST(body AS TEXT) FROM uses
           LEFT JOIN kernels ON kernels.run = uses.run AND number = kernel
           LEFT JOIN texts ON texts.id = text ORDER BY uses.run, turn, position""",
    )
    return [{None: "gap", "exact": text}.get(kind, (kind, text)) for kind, text in rows]
