"""Writes large example logs for benchmarks: made-up text in a real format, with no timings.

large_logs.py FOLDER --runs 10000      10,000 runs with 1 GB of distinct text
large_logs.py FOLDER --runs 1 --turns 5000
"""

import argparse
import itertools
import json
import random
from pathlib import Path

TURNS = 10
CHAT_TURNS = 40
RARE_TEXT = "cp.async"
RARE_EVERY = 100  # runs

WORDS = [
    "a",
    "the",
    "of",
    "each",
    "then",
    "so",
    "because",
    "if",
    "while",
    "tile",
    "warp",
    "block",
    "thread",
    "lane",
    "load",
    "store",
    "shared",
    "memory",
    "register",
    "bank",
    "conflict",
    "stride",
    "vector",
    "reduce",
    "launch",
    "occupancy",
    "latency",
    "bandwidth",
    "cache",
    "row",
    "column",
    "loop",
    "unroll",
    "faster",
    "slower",
    "should",
    "could",
    "try",
    "next",
    "first",
    "kernel",
    "result",
    "index",
    "bound",
]
NAMES = [
    "acc",
    "idx",
    "row",
    "col",
    "tile",
    "lane",
    "value",
    "scale",
    "offset",
    "stride",
    "total",
    "limit",
]
PROBLEMS = [
    "softmax",
    "layer_norm",
    "matmul",
    "conv2d",
    "gelu",
    "scan",
    "histogram",
    "transpose",
    "attention",
    "topk",
]
TEST_RESULTS = [
    "run_correctness PASSED: (5 / 5) trials all matched the reference.",
    "run_correctness FAILED: (0 / 5) trials did not all match.",
    'run_correctness FAILED: kernel did not compile.\nk.cu(9): error: identifier "n" is undefined',
]


def code_line(rng):
    a, b, c = (f"{rng.choice(NAMES)}{rng.randrange(40)}" for _ in range(3))
    return f"    float {a} = input[{b} * {rng.randrange(512)} + threadIdx.x] + {c};"


def kernel_source(lines, name):
    return "\n".join(
        [
            f'source = """\n__global__ void {name}(const float *input, float *output) {{',
            *lines,
            '}\n"""\n\n\nclass ModelNew(torch.nn.Module):\n    pass\n',
        ]
    )


class Writer:
    def __init__(self):
        self.rng = rng = random.Random(1)
        self.prose = [" ".join(rng.choices(WORDS, k=13)) + "." for _ in range(20000)]
        self.code = [code_line(rng) for _ in range(20000)]

    def text(self, lines):
        return "\n".join(self.rng.choices(self.prose, k=lines))

    def turn(self, number, tool, code, verdict):
        arguments = json.dumps({"kernel_code": code})
        result = f"{verdict}\n{self.text(16)}"
        return {
            "turn_id": number,
            "messages_in": [],
            "response": [
                {"type": "reasoning", "summary": [{"text": self.text(70)}]},
                {"type": "function_call", "name": tool, "arguments": arguments},
            ],
            "tool_calls": [
                {"tool_name": tool, "result_text": result, "success": "PASSED" in verdict}
            ],
        }

    def turns(self, run, count, passes):
        lines = self.rng.choices(self.code, k=48)
        for number in range(count):
            for _ in range(5):
                lines[self.rng.randrange(len(lines))] = self.rng.choice(self.code)
            tool, verdict = "run_correctness", self.rng.choice(TEST_RESULTS)
            if number == count - 1:
                tool = "submit_kernel"
                verdict = TEST_RESULTS[not passes].replace("run_correctness", tool)
                if run % RARE_EVERY == 0:
                    lines.append(f'    asm volatile("{RARE_TEXT}.wait_all;");')
            yield self.turn(number, tool, kernel_source(lines, f"kernel_{run}"), verdict)

    def run(self, number, turns):
        problem, passes = number // 8, self.rng.random() < 0.6
        return {
            "problem_id": problem,
            "level": 1 + problem % 3,
            "problem_name": f"{problem}_{PROBLEMS[problem % len(PROBLEMS)]}.py",
            "run_name": f"example-{turns}-turns",
            "model_name": f"example-model-{number % 8}",
            "max_turns": turns,
            "tools_enabled": ["run_correctness", "submit_kernel"],
            "outcome": "correct" if passes else "incorrect",
            "final_result": {"compiled": True, "correctness": passes},
            "turns": list(self.turns(number, turns, passes)),
        }


def write_logs(folder, runs, turns=TURNS):
    """The same files every time. A turn has 10 kB of distinct text."""
    folder.mkdir(parents=True, exist_ok=True)
    writer = Writer()
    for number in range(runs):
        path = folder / f"{turns}_turns_{number:05}_trajectory.json"
        path.write_text(json.dumps(writer.run(number, turns)))


def chat_messages(writer, number):
    lines = writer.rng.choices(writer.code, k=64)
    yield {"role": "user", "content": f"Write a faster kernel for problem {number}."}
    for turn in range(CHAT_TURNS):
        for _ in range(5):
            lines[writer.rng.randrange(len(lines))] = writer.rng.choice(writer.code)
        if number % RARE_EVERY == 0 and turn == CHAT_TURNS - 1:
            lines.append(f'    asm volatile("{RARE_TEXT}.wait_all;");')
        code = kernel_source(lines, f"kernel_{number}")
        yield {"role": "assistant", "content": f"{writer.text(6)}\n\n```python\n{code}```\n"}
        yield {"role": "user", "content": f"{writer.rng.choice(TEST_RESULTS)}\n{writer.text(4)}"}


def write_chats(folder, files):
    """Message lists in which each reply is mostly a fenced kernel. A file has 200 kB."""
    folder.mkdir(parents=True, exist_ok=True)
    writer = Writer()
    for number in range(files):
        chat = {"model": "example-model", "messages": list(chat_messages(writer, number))}
        (folder / f"chat_{number:05}.json").write_text(json.dumps(chat))


def edited_file_records(edits, lines):
    """A Claude Code session that changes one line at a time, and prints a made-up score."""
    chance = random.Random(0)
    count = itertools.count()

    def turn(said, tool, arguments, result):
        name = f"call{next(count)}"
        call = {"type": "tool_use", "id": name, "name": tool, "input": arguments}
        content = [{"type": "text", "text": said}, call]
        answer = {"type": "tool_result", "tool_use_id": name, "content": result}
        envelope = {"sessionId": "example", "cwd": "/project", "parentUuid": None}
        asked = {"id": name, "model": "example-model", "content": content}
        yield envelope | {"type": "assistant", "uuid": name, "message": asked}
        yield envelope | {"type": "user", "uuid": f"{name}r", "message": {"content": [answer]}}

    body = [
        f"    x[{line}] = fmaf(x[{line}], 1.0f, y[threadIdx.x]);\n" for line in range(lines - 2)
    ]
    text = "".join(["__global__ void scale(float* x, float* y) {\n", *body, "}\n"])
    path = {"file_path": "/project/k.cu"}
    yield from turn("A first version.", "Write", path | {"content": text}, "done")
    for edit in range(1, edits):
        line = chance.randrange(len(body))
        new = f"    x[{line}] = fmaf(x[{line}], {edit}.5f, y[threadIdx.x]);\n"
        change = path | {"old_string": body[line], "new_string": new}
        body[line] = new
        yield from turn(" ".join(chance.choices(WORDS, k=40)), "Edit", change, "done")
        if edit % 2:
            score = f"score={2 * edits - edit + chance.randrange(50)}"
            yield from turn("Measuring.", "Bash", {"command": "python bench.py"}, score)


def write_edited_file(path, edits, lines):
    path.write_text("".join(json.dumps(each) + "\n" for each in edited_file_records(edits, lines)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--turns", type=int, default=TURNS)
    options = parser.parse_args()
    write_logs(options.folder, options.runs, options.turns)
