"""Starts the worker as a package of its own, so that our modules shadow none of a candidate's."""

import importlib
import os
import sys
import types

# A script that starts Python may have dropped our library from LD_PRELOAD.
runtime, preloaded = os.environ.pop("WARPBACK_PRELOAD", ""), os.environ.get("LD_PRELOAD", "")
if runtime not in preloaded:
    os.environ["LD_PRELOAD"] = f"{preloaded} {runtime}"
    os.execv(sys.executable, [sys.executable, *sys.argv])

package = types.ModuleType("warpback_runner")
package.__path__ = [
    sys.path.pop(0) if os.path.isfile(f"{sys.path[0]}/worker.py") else os.path.dirname(__file__)
]
sys.modules[package.__name__] = package
if sys.argv[1:]:  # a runner has started us again, under a profiler
    importlib.import_module("warpback_runner.session").serve_again(sys.argv.pop(1))
importlib.import_module("warpback_runner.worker").serve()
