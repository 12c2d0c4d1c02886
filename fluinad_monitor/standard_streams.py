"""Schedulers and daemons can start a program with its standard streams closed."""

import os
import sys


def fill_closed_streams() -> None:
    """Open the null device in place of each closed standard stream.

    Otherwise the next file to be opened would take the stream's number, and receive its output.
    """
    for descriptor, (name, mode) in enumerate((("stdin", "r"), ("stdout", "w"), ("stderr", "w"))):
        try:
            os.fstat(descriptor)
        except OSError:
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)  # It takes the lowest number.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, errors="replace"))  # noqa: SIM115
