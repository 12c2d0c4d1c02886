"""Finding the files that a toolkit has named in its saved options."""

from pathlib import Path


def locate(saved: str, folder: Path, model: str) -> Path:
    """Where a path that a toolkit saved leads today, whether or not the file exists.

    Marian and Sockeye save paths as they were typed, and not the directory that they were typed in.
    `model` is the path that was saved for a file in `folder`, which may have been moved since.
    """
    path, saved_folder = Path(saved), Path(model).parent
    places = [path, *(above / path for above in folder.parents)]
    if not saved_folder.is_absolute():
        depth = len(saved_folder.parts)
        places[:0] = [above / path for above in [folder, *folder.parents][depth : depth + 1]]
    if path.is_relative_to(saved_folder) and ".." not in path.relative_to(saved_folder).parts:
        places.insert(0, folder / path.relative_to(saved_folder))
    return next((place for place in places if place.exists()), path).absolute()
