"""Start-up code for the hundreds of processes that the tests run.

Most do little but import PyTorch and exit, and the collector would take a third of that time.
"""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)
