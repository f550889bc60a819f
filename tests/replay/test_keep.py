"""--keep and --watch, with plain PyTorch on the CPU."""

import signal
import time

import pytest
from importing import write
from sweeps import PATIENCE_S, REFERENCE, add_sweep, candidate, hanging, started

SLOW = candidate("time.sleep(0.005); return x + x")
FAST = candidate()
WRONG = candidate("return x * 3")
CPU = ("--device", "cpu")


@pytest.fixture
def user(replayer):
    write(replayer, "task.py", REFERENCE)
    return replayer


def keep(user, code, *flags, status=0):
    write(user, "mine.py", code)
    return user.json(
        "replay", "mine.py", "--keep", *CPU, *flags, status=status, timeout=PATIENCE_S
    )[0]


def test_each_state_is_a_version_of_one_run(user):
    first = keep(user, SLOW, "--ref", "task.py")
    second = keep(user, FAST)  # the run remembers its task
    (run,) = user.json("ls")
    assert [first["kept_as"], second["kept_as"]] == [f"{run['id']}:k1", f"{run['id']}:k2"]
    assert (first["best_us"], second["best_kernel"], second["best_us"]) == (
        None,
        1,
        first["time_us"],
    )
    versions = user.json("kernels", "./mine.py")
    assert [(k["parent"], k["replayed_verdict"], k["best"]) for k in versions] == [
        (None, "correct", False),
        (1, "correct", True),
    ]
    assert versions[1]["gain"] == pytest.approx(1 - second["time_us"] / first["time_us"])
    assert "-        time.sleep" in user.run("diff", "mine:k1", "k2", status=1).stdout

    (race,) = user.json("replay", "mine:k1", "mine:best", "--race", *CPU, timeout=PATIENCE_S)
    stored = [[each["winner"] for each in k["races"]] for k in user.json("kernels", "mine")]
    assert stored == [[race["race"]["winner"]]] * 2 == [[second["kept_as"]]] * 2
    assert user.json("kernels", "mine")[0]["replayed_us"] == first["time_us"]


def test_what_could_not_run_is_kept_without_a_verdict_and_stays_out_of_a_study(user):
    broken = ("--python", "/no/such/python")
    assert keep(user, FAST, "--ref", "task.py", *broken, status=2)["verdict"] == "not_run"
    assert [(run["logged_verdict"], run["fault"]) for run in user.json("ls")] == [(None, None)]
    write(user, "other.py", REFERENCE)
    keep(user, FAST, "--ref", "other.py", *broken, status=2)
    assert len(user.json("ls")) == 2

    add_sweep(user, {"logged": [FAST]})
    done = user.run("stats", "--csv")
    assert ",1,1,1," in done.stdout and "left out: 2 runs" in done.stderr
    assert user.json("stats", "format=kept")[0]["runs"] == 2


def test_watch_answers_each_save_in_a_line(user):
    path = write(user, "mine.py", "import helper\n" + SLOW)
    helper = write(user, "helper.py", "")
    with started(user, "replay", path, "--ref", "task.py", "--watch", *CPU) as watcher:

        def answer():
            return watcher.stdout.readline()

        assert answer().split()[:2] == ["k1", "correct"]
        write(user, "draft", FAST).replace(path)  # as most editors save
        line = answer()
        assert (
            line.startswith("k2   correct")
            and "% less time than k1 (" in line
            and "new best" in line
        )
        path.write_text(hanging())
        time.sleep(1)  # so that this counts as a save of its own
        path.write_text(WRONG)
        assert answer() == "k3   kept without a result\n"
        assert answer().split()[:2] == ["k4", "wrong"]
        path.write_text("import helper\n" + SLOW)
        assert answer().split()[:2] == ["k1", "correct"]
        helper.write_text("raise ValueError('from the neighbour')")
        assert "from the neighbour" in answer()
        watcher.send_signal(signal.SIGINT)
        assert watcher.wait(PATIENCE_S) == 0
    verdicts = [k["replayed_verdict"] for k in user.json("kernels", "mine")]
    assert verdicts == ["correct", "correct", None, "wrong", "compile_error"]


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--watch", "task.py", "task.py"], "takes one file"),
        (["--watch", "absent.py"], "is no file"),
        (["--keep", "--all"], "files that you name"),
    ],
)
def test_wrong_usage(user, words, cause):
    assert cause in user.run("replay", *words, status=2).stderr
