"""Keeping the monitor's files out of what a `Trainer` uploads.

`push_to_hub` sends the whole output folder, but for names that start with `_` or `checkpoint-`, and
does not look behind a link to a folder. The rule holds in any process, with or without the
callback, which no change to one trainer's upload would.
"""

import logging
from contextlib import suppress

from fluinad_monitor.destinations import RUN_FOLDER, is_run_folder
from fluinad_monitor.run.layout import Layout, link_plain_name
from fluinad_monitor.run.lock import Lock
from fluinad_monitor.storage import StrPath, move, remove
from fluinad_monitor.trainers.huggingface import prompting

log = logging.getLogger(__name__)


def hidden_layout(model_dir: StrPath) -> Layout:
    """The paths of the monitor's files in a run's folder, named so that `push_to_hub` skips them.

    Files that an earlier release of the monitor left under plain names are moved into it.
    """
    plain, hidden = Layout(model_dir), Layout(model_dir, hidden=True)
    if plain.is_hidden or not is_run_folder(plain.root):
        return hidden
    with Lock(plain):
        # Copying a run can turn its links into folders.
        for copy in (hidden.root, *([] if plain.fi_best.is_symlink() else [plain.fi_best])):
            move(copy, plain.aside().root / copy.name)
        if plain.events.exists():
            remove(hidden.events)
            move(plain.events, hidden.events)
            with suppress(OSError):
                plain.events.parent.rmdir()
        if (plain.trackers / "wandb.json").exists() and not (plain.root / "wandb").exists():
            move(plain.model_dir / "wandb", plain.root / "wandb")
        for blend in (file.parent for file in plain.model_dir.glob(f"blend*/{prompting.FILE}")):
            if not (blend.is_symlink() or hidden.top(blend.name).exists()):
                move(blend, hidden.top(blend.name))
                link_plain_name(hidden.top(blend.name))
        move(plain.root, hidden.root)  # Last, so that after a kill the rest is still done.
    link_plain_name(hidden.root)
    log.info(
        f"the monitor's folder {RUN_FOLDER}/ has moved to {hidden.root}, so that push_to_hub does "
        "not upload it"
    )
    return hidden
