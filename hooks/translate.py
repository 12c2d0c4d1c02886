"""Keeps a Sockeye model loaded: `python translate.py ARGUMENTS`, which are `sockeye.translate`'s.

It reads a JSON list of sources from each line, and answers with a list of their translations, each
with whether it was cut off.
"""

from __future__ import annotations

import atexit
import gc
import json
import os
import sys
from functools import partial
from typing import Any


def main() -> None:
    """Load a Sockeye model, and translate each JSON list of sources read from standard input."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # A library that prints must not break the protocol.
    # The collector would take a third of the time of the imports and the exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    import sockeye.translate  # Each generation sets up its back end here, so it comes first.
    from sockeye import constants, inference

    if "torch" in sys.modules:  # Its check of a trace can only warn, and imports for a second.
        jit = sys.modules["torch"].jit
        jit.trace = partial(jit.trace, check_trace=False)

    ended = {}
    make_result = inference.Translator._make_result

    def note_the_end(translator: Any, source: Any, translation: Any) -> Any:
        """Note whether this translation came to its own end.

        At the limit, greedy search leaves the end token out, and beam search forces it.
        """
        ids = [row[0] if isinstance(row, list) else row for row in translation.target_ids]
        # A source that is too long is translated in parts, which may each be cut off unseen.
        limit_for = getattr(translator, "_get_max_output_length", None)  # Sockeye 1 forces no end.
        is_whole = len(source) <= translator.max_input_length
        is_forced = limit_for and is_whole and len(ids) >= limit_for(len(source) + 1)
        has_end = constants.VOCAB_SYMBOLS.index("</s>") in ids
        ended[source.sentence_id] = not ids or (has_end and not is_forced)
        return make_result(translator, source, translation)

    def serve(translator: Any, **_: Any) -> None:
        for line in sys.stdin:
            sources = json.loads(line)
            if len(sources[0]) != translator.num_source_factors:
                sys.exit(
                    f"it takes {translator.num_source_factors - 1} source factors, and was given "
                    f"{len(sources[0]) - 1}; give --src-factor once for each"
                )
            inputs = [
                inference.make_input_from_multiple_strings(*pair) for pair in enumerate(sources)
            ]
            outputs = translator.translate(inputs)
            rows = [[output.translation, not ended[output.sentence_id]] for output in outputs]
            answers.write(json.dumps(rows) + "\n")

    inference.Translator._make_result = note_the_end
    sockeye.translate.read_and_translate = serve
    sockeye.translate.main()


if __name__ == "__main__":
    if sys.path and os.path.realpath(sys.path[0]) == os.path.dirname(os.path.realpath(__file__)):
        del sys.path[0]
    main()
