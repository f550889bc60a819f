"""A sandboxed fork's loop: does what the supervisor asks, and says what happened."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NoReturn

import torch

from . import footprint, profiler, stock, toolchain
from .channel import Channel, Message
from .children import join_builds, serving_builds
from .drawing import Drawer, holds_little
from .extensions import Extensions
from .failure import describe_failure
from .native import runtime
from .pretend import pretend_gpu
from .probing.kept import Kept
from .probing.mailbox import Mailbox
from .probing.probes import Prober
from .probing.retiming import Retimer
from .program import build_program
from .redirect import Redirector
from .task import Forward
from .timing import no_gate
from .trials import Trials
from .triton_kernels import launched_by
from .warm_up import warm_up
from .wheels import give_wheels_files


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


class Session(Trials):
    """Each op_NAME answers the request {"op": NAME}. gpu/check/requests.h is the other side."""

    def __init__(self, channel: Channel, scratch: str) -> None:
        super().__init__(channel.send)
        self.channel = channel
        self.scratch = scratch
        self.extensions: Extensions | None = None
        self.has_gpu = False
        self.kept = Kept()
        self.retimer: Retimer | None = None
        self.fds_to_send: list[int] = []

    def build_error(self) -> str:
        return self.extensions.error if self.extensions else ""

    def build_program(self, sources: list[Path], include: Path) -> Path:
        assert self.extensions
        return build_program(self.extensions, sources, [include])

    def child_environment(self) -> AbstractContextManager[dict[str, str]]:
        assert self.extensions
        return serving_builds(self.extensions)

    def become_child(self, environment: dict[str, str]) -> None:
        assert self.extensions
        join_builds(self.extensions, environment)

    def explain(self, error: BaseException) -> Message:
        cause, reason = self.classify(error, self.has_gpu)
        is_sound = cause in ("exception", "failed_check", "missing_data") and self.can_go_on(error)
        return {**describe_failure(error, cause, reason), "is_sound": is_sound}

    def can_go_on(self, error: BaseException) -> bool:
        """A fault on the GPU, or a capture that was left open, would fail later cases too."""
        try:
            self.task.synchronize()
        except RuntimeError:
            return False
        return not re.search("CUDA|captur", str(error))

    @functools.cached_property
    def prober(self) -> Prober:
        return Prober(self.task, self.kept)

    def op_stock_build(self, request: Message) -> Message:
        return stock.build(
            request["extension"], request["arch"], request["toolchain"], request["rejected"]
        )

    def op_setup(self, request: Message) -> Message:
        device = request["device"]
        self.has_gpu = device == "cuda"
        if request["pretend"]:
            pretend_gpu(request["pretend"])
        redirector = Redirector(
            self.scratch, lambda path: self.channel.send({"event": "redirected", "path": path})
        )
        redirector.install()
        if cache := request["compiler_cache"]:
            redirector.allow(cache)
            os.environ.update(TRITON_CACHE_DIR=f"{cache}/triton", TORCHINDUCTOR_CACHE_DIR=cache)
        if request["keeps_tuning"]:  # so that the profiler sees the kernels that were timed
            os.environ["TRITON_CACHE_AUTOTUNING"] = "1"
        self.extensions = Extensions(self.channel)
        if self.has_gpu:
            self.drawer = Drawer(self.channel, request["inputs_on_gpu"], request["weights_on_gpu"])
        return self.set_up(request["task"], device)

    def op_warm_up(self, request: Message) -> Message:
        if self.has_gpu and self.task.uses_context:
            warm_up(next(iter(self.task.files.values())), request["for_probes"])
        return {}

    def op_select(self, request: Message) -> Message:
        self.select(request["case"])
        return {}

    def op_load(self, request: Message) -> Message:
        self.load(request["model"], request["candidate"])
        return {}

    def op_construct(self, request: Message) -> Message:
        self.construct(request["model"])
        return {"weights_on_gpu": isinstance(self.drawer, Drawer) and self.drawer.weights_on_gpu}

    def op_trial(self, request: Message) -> Message:
        return {"mismatch": self.trial(request["model"], request["seed"], request["true_dtypes"])}

    def op_trial_of_twin(self, request: Message) -> Message:
        return {"mismatch": self.trial_of_twin(request["seed"])}

    def op_draw_timed_inputs(self, _request: Message) -> Message:
        self.retimer = None
        self.draw_timed_inputs()
        return {}

    def timed(self, request: Message) -> Forward:
        forward = self.to_time(request["model"])
        self.task.before_timed_call()
        self.timer.call(forward)
        return forward

    def op_time(self, request: Message) -> Message:
        return {"samples": self.time(request["model"])}

    def op_time_reference(self, _request: Message) -> Message:
        """On a model of its own, and it leaves no memory behind: the checks are still to come."""
        forward = self.task.model_as_timed("reference")
        with self.task.as_timed("reference"):
            samples = self.timer.as_the_harness(forward)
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
        self.timer.unpins = True
        for _ in range(request["count"]):
            sample = self.timer.events(forward, flush=True, gate=gate)
            if sample is None:
                break
            samples.append(sample)
        self.timer.unpins = False
        return {"samples": samples}

    def op_retime(self, request: Message) -> Message:
        forward = self.to_time(request["model"])
        self.retimer = self.retimer or Retimer(self.timer)
        with self.task.as_timed(request["model"]):
            return {"samples": self.retimer.samples(forward, request)}

    def op_burst(self, request: Message) -> Message:
        forward = self.to_time(request["model"])
        self.task.before_timed_call()
        with self.task.as_timed(request["model"]):
            return {"time_us": self.timer.wall(forward, request["count"])}

    def op_launches(self, request: Message) -> Message:
        forward = self.timed(request)
        return {"launches": self.timer.launches(forward, request["count"])}

    def op_footprint(self, request: Message) -> Message:
        forward = self.to_time(request["model"]) if request["is_warm"] else self.timed(request)
        self.task.before_timed_call()
        return footprint.of_call(forward, self.timer.inputs, self.task.kept_by(forward))

    def op_copy_bandwidth(self, _request: Message) -> Message:
        return {"gbs": footprint.copy_bandwidth(self.timer)}

    def op_triton_kernels(self, request: Message) -> Message:
        if not hasattr(self, "timer"):  # it failed its trials
            self.draw_timed_inputs()
        forward = self.timed(request)
        return launched_by(lambda: self.timer.wall(forward))

    def op_enter_profiler(self, request: Message) -> Message:
        """A child answers this request and the next ones. We answer op_leave_profiler."""
        return {"report": profiler.serve_under(request["command"], self.scratch)}

    def op_profiled_call(self, request: Message) -> Message:
        forward = self.timed(request)
        self.task.before_timed_call()
        with profiler.watching(after_marker=request["model"] == "reference"):
            self.timer.wall(forward)
        return {}

    def op_leave_profiler(self, _request: Message) -> NoReturn:
        os._exit(0)

    def op_vacate(self, _request: Message) -> Message:
        """Frees what it can of the GPU's memory, which is quicker than dying."""
        self.task.models.clear()
        self.task.timed_models.clear()
        vars(self).pop("timer", None)
        self.retimer = None
        torch.cuda.empty_cache()
        return {"holds_little": holds_little()}

    def op_probe(self, request: Message) -> Message:
        self.running(request["model"])
        return self.prober.probe(request)

    def op_end_probes(self, _request: Message) -> Message:
        self.kept.outputs.clear()
        vars(self).pop("prober", None)
        return {}

    def op_give_back_memory(self, request: Message) -> Message:
        self.kept.outputs.pop(request["outputs"], None)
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
            answer = {"error": session.explain(error)}
        channel.send(answer, session.fds_to_send)


def serve_again(scratch: str) -> NoReturn:
    """In a new Python, which has its sandbox and its channel from a runner."""
    sys.dont_write_bytecode = True
    give_wheels_files()
    toolchain.discover()
    channel = Channel()
    channel.send({})
    serve(channel, scratch)
