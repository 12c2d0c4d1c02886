"""Finding the files that a toolkit has named in its saved options."""

from pathlib import Path


def locate(saved: str, folder: Path, model: str) -> Path:
    """Resolve a path saved in Marian's or Sockeye's options, even if the run's folder has moved.

    The file that is returned may not exist.

    Marian and Sockeye save paths as they were typed, and not the directory that they were typed in.
    `model` is the path that was saved for a file in `folder`, which may have been moved since.
    """
    path, saved_folder = Path(saved), Path(model).parent
    candidates = [path, *(above / path for above in folder.parents)]
    if not saved_folder.is_absolute():
        depth = len(saved_folder.parts)
        candidates[:0] = [above / path for above in [folder, *folder.parents][depth : depth + 1]]
    if path.is_relative_to(saved_folder) and ".." not in path.relative_to(saved_folder).parts:
        candidates.insert(0, folder / path.relative_to(saved_folder))
    return next((candidate for candidate in candidates if candidate.exists()), path).absolute()
