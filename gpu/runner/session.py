"""A sandboxed fork's loop: does what the supervisor asks, and says what happened."""

from __future__ import annotations

import functools
import traceback
from collections import defaultdict
from collections.abc import Callable
from time import perf_counter
from typing import NoReturn

import torch

from . import stock
from .channel import Channel, Message
from .compare import compare
from .drawing import Drawer, holds_little
from .extensions import Extensions
from .kept import Kept
from .mailbox import Mailbox
from .native import runtime
from .pretend import pretend_gpu
from .probes import Prober
from .redirect import Redirector
from .task import Forward, Task, cloned, describe, manual_seed
from .timing import Timer, no_gate
from .warm_up import warm_up


def explain(error: BaseException) -> Message:
    message = str(error).strip()
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if "/gpu/runner/" not in frame.filename
    ]
    return {
        "type": type(error).__name__,
        "message": message[:8000],
        "traceback": "".join(traceback.format_list(frames[-8:])),
        "module": error.name if isinstance(error, ModuleNotFoundError) else None,
    }


def behind_gate(timeout_s: float, enqueue: Callable[[], None]) -> bool:
    failure = runtime.warpback_gate_hold(
        torch.cuda.current_stream().cuda_stream, int(timeout_s * 1e9)
    )
    if failure:
        raise RuntimeError(f"the timer's gate failed with CUDA driver error {failure}")
    try:
        enqueue()
    finally:
        held = runtime.warpback_gate_release()
    return held


class Session:
    """Each op_NAME answers the request {"op": NAME}."""

    task: Task
    timer: Timer

    def __init__(self, channel: Channel, scratch: str) -> None:
        self.channel = channel
        self.scratch = scratch
        self.models: dict[str, Forward] = {}
        self.trials_us: dict[str, list[float]] = defaultdict(list)
        self.kept = Kept()
        self.fds_to_send: list[int] = []

    def running(self, name: str) -> None:
        """Says whose code runs next, so that a crash or a hang is laid at the right door."""
        self.channel.send({"event": "running", "name": name})

    @functools.cached_property
    def prober(self) -> Prober:
        return Prober(self.task, self.kept)

    def op_stock_build(self, request: Message) -> Message:
        return stock.build(
            request["extension"], request["arch"], request["toolchain"], request["suspect"]
        )

    def op_setup(self, request: Message) -> Message:
        device = request["device"]
        if request["pretend"]:
            pretend_gpu(request["pretend"])
        Redirector(
            self.scratch, lambda path: self.channel.send({"event": "redirected", "path": path})
        ).install()
        Extensions(self.channel)
        torch.set_grad_enabled(False)
        self.running("reference")
        self.reference = request["reference"]
        self.drawer = Drawer(self.channel, request["inputs_on_gpu"], request["weights_on_gpu"])
        self.task = Task(
            self.reference, request["rules"], device, self.drawer if device == "cuda" else None
        )
        return {"seeds": self.task.trial_seeds(request["rules"]["trials"])}

    def op_warm_up(self, _request: Message) -> Message:
        if self.task.device.type == "cuda":
            warm_up(self.reference)
        return {}

    def op_load(self, request: Message) -> Message:
        self.running(request["model"])
        add = self.task.add_cuda if request["language"] == "cuda" else self.task.add_python
        add(request["model"], request["source"])
        return {}

    def op_construct(self, request: Message) -> Message:
        self.running(request["model"])
        self.models[request["model"]] = self.task.model(request["model"])
        self.task.synchronize()
        return {"weights_on_gpu": self.drawer.weights_on_gpu}

    def op_trial(self, request: Message) -> Message:
        task, rules, seed = self.task, self.task.rules, request["seed"]
        self.running("reference")
        inputs = task.inputs(seed, request["true_dtypes"])
        self.channel.send(
            {
                "event": "inputs",
                "text": ", ".join(map(describe, inputs)),
                "cast_an_index": task.cast_an_index,
            }
        )
        order = (
            [request["model"], "reference"]
            if rules["candidate_first"]
            else ["reference", request["model"]]
        )
        outputs = {}
        for name in order:
            self.running(name)
            if rules["reseed_forward"]:
                manual_seed((seed + 1) % 2**32)
            task.synchronize()
            start = perf_counter()
            outputs[name] = self.models[name](
                *(cloned(inputs) if rules["clone_inputs"] else inputs)
            )
            self.channel.send({"event": "queued"})
            task.synchronize()
            if not rules["jitter"] and not rules["eval_mode"]:
                self.trials_us[name].append((perf_counter() - start) * 1e6)
        self.running(request["model"])
        return {"mismatch": compare(outputs["reference"], outputs[request["model"]], rules)}

    def op_draw_timed_inputs(self, _request: Message) -> Message:
        self.running("reference")
        self.timer = Timer(self.task)
        return {}

    def to_time(self, request: Message) -> Forward:
        self.running(request["model"])
        return self.task.model_to_time(request["model"], self.models[request["model"]])

    def timed(self, request: Message) -> Forward:
        forward = self.to_time(request)
        self.timer.call(forward)
        return forward

    def op_time(self, request: Message) -> Message:
        forward, trials_us = self.to_time(request), self.trials_us[request["model"]]
        return {"samples": self.timer.as_the_harness(forward, request["budget_s"], trials_us)}

    def op_time_reference(self, request: Message) -> Message:
        """On a model of its own, and it leaves no memory behind: the checks are still to come."""
        forward = self.task.makers["reference"](self.task.rules["precision"], False)
        samples = self.timer.as_the_harness(forward, request["budget_s"])
        del forward, self.timer
        torch.cuda.empty_cache()
        return {"samples": samples}

    def op_sample(self, request: Message) -> Message:
        """Precise samples. There are fewer than asked for if the gate did not hold."""
        forward = self.timed(request)
        if self.task.device.type == "cpu":
            return {"samples": [self.timer.wall(forward) for _ in range(request["count"])]}
        gate = functools.partial(behind_gate, request["gate_s"]) if request["gate_s"] else no_gate
        samples = []
        for _ in range(request["count"]):
            sample = self.timer.events(forward, flush=True, gate=gate)
            if sample is None:
                break
            samples.append(sample)
        return {"samples": samples}

    def op_burst(self, request: Message) -> Message:
        forward = self.timed(request)
        return {"time_us": self.timer.wall(forward, request["count"])}

    def op_launches(self, request: Message) -> Message:
        forward = self.timed(request)
        return {"launches": self.timer.launches(forward, request["count"])}

    def op_vacate(self, _request: Message) -> Message:
        """Frees what it can of the GPU's memory, which is quicker than dying."""
        self.models.clear()
        self.task.timed_models.clear()
        vars(self).pop("timer", None)
        torch.cuda.empty_cache()
        return {"holds_little": holds_little()}

    def op_probe(self, request: Message) -> Message:
        self.running(request["model"])
        return self.prober.probe(request)

    def op_give_back_memory(self, request: Message) -> Message:
        if request["outputs_too"]:
            self.kept.outputs.clear()
        self.prober.give_back_memory()
        return {}

    def op_share_mailbox(self, _request: Message) -> Message:
        self.task.synchronize()
        mailbox = self.kept.mailbox = self.kept.mailbox or Mailbox.create(self.task.device)
        self.fds_to_send = [mailbox.fd]
        return {"on_gpu": mailbox.on_gpu}

    def op_open_mailbox(self, request: Message) -> Message:
        self.task.synchronize()
        self.kept.mailbox = Mailbox(self.channel.received_fd, request["on_gpu"])
        return {}

    def op_post(self, request: Message) -> Message:
        self.kept.post(request)
        self.task.synchronize()
        return {}

    def op_tally(self, request: Message) -> Message:
        return self.kept.tally(request)


def serve(channel: Channel, scratch: str) -> NoReturn:
    session = Session(channel, scratch)
    while True:
        request = channel.receive()
        session.fds_to_send = []
        try:
            answer = getattr(session, f"op_{request['op']}")(request)
        except BaseException as error:  # sys.exit() too
            answer = {"error": explain(error)}
        channel.send(answer, session.fds_to_send)
