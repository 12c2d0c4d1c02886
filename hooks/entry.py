"""Chooses the adapter, parses Sockeye's arguments with Sockeye's parser, and trains."""

from __future__ import annotations

import atexit
import copy
import gc
import importlib
import importlib.util
import json
import os
import sys
from typing import Any

from .folder import spare_on_overwrite
from .session import GUARDED, Session

ADAPTERS = {"1": "sockeye1", "2": "sockeye2", "3": "sockeye3"}


def main() -> None:
    """Run `sockeye.train`, patched to have its checkpoints scored, or only check its arguments."""
    spec = json.loads(os.environ.pop("FLUINAD_HOOK"))
    if spec.get("lock") is not None:
        os.set_inheritable(spec["lock"], False)
    if "preflight" in spec:
        if not importlib.util.find_spec("sockeye"):
            _report(spec["preflight"], {"missing": True})
            return
        # A preflight only imports and exits, and the collector would take a third of that time.
        gc.disable()
        atexit.register(gc.freeze)

    import sockeye

    generation = sockeye.__version__.split(".")[0]
    # Sockeye 3.0 has both back ends, and its `sockeye.train` is the MXNet one.
    if generation not in ADAPTERS or sockeye.__version__.startswith("3.0."):
        sys.exit(
            f"version {sockeye.__version__} is not supported by the monitor; install Sockeye "
            "1.18.106, 2.3.24 or 3.1.34"
        )

    import sockeye.train  # Each generation sets up its back end here, so it comes first.
    from sockeye import arguments, constants

    _offer_fi(constants)
    parser = arguments.ConfigArgumentParser(prog="sockeye.train")
    arguments.add_train_cli_args(parser)
    args = parser.parse_args()
    if args.optimized_metric == "fi":
        args.optimized_metric = GUARDED

    session = Session(spec, args)
    importlib.import_module(f"{__package__}.{ADAPTERS[generation]}").install(session)
    spare_on_overwrite(sockeye.train, spec.get("folder"))
    if "preflight" in spec:
        try:
            sockeye.train.check_arg_compatibility(copy.deepcopy(args))
        except sockeye.utils.SockeyeError as error:
            sys.exit(str(error))
        _report(spec["preflight"], {"generation": int(generation), "arguments": vars(args)})
        return
    try:
        sockeye.train.train(args)
        session.say_next_step()
    finally:
        session.close()


def _offer_fi(constants: Any) -> None:
    """Let `--optimized-metric fi` through. Nothing changes for a run that does not ask for it."""
    constants.METRICS.extend(["fi", GUARDED])
    constants.METRICS_REQUIRING_DECODER.append(GUARDED)
    constants.METRIC_MAXIMIZE[GUARDED] = False
    constants.METRIC_WORST[GUARDED] = float("inf")


def _report(path: str, findings: dict[str, Any]) -> None:
    with open(path, "w", encoding="utf-8") as file:
        # Through a first pass, because JSON proper has no infinity and some defaults do.
        json.dump(json.loads(json.dumps(findings, default=str), parse_constant=str), file)
