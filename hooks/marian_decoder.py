"""Runs pymarian as `marian-decoder`: `python marian_decoder.py ARGUMENTS`.

Unlike `python -m pymarian`, it puts no folder of the user's on `sys.path`.
"""

import os
import sys

if __name__ == "__main__":
    if sys.path and os.path.realpath(sys.path[0]) == os.path.dirname(os.path.realpath(__file__)):
        del sys.path[0]
    from pymarian.__main__ import main  # type: ignore[import-not-found, unused-ignore]

    sys.argv.insert(1, "decode")
    main()
