"""Small bilingual files, and the pairs that are read from them."""

import fluinad_monitor as fluinad
from fluinad_monitor.readers.bilingual import corpus
from fluinad_monitor.readers.lines import read_parallel


def pairs_of(path, content=None, pair=None):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_parallel(corpus(fluinad.Bilingual(path, pair) if pair else path, None)))


def memory(*units):
    """TMX, from each unit's texts by their languages."""

    def variants(unit):
        return "".join(f'<tuv xml:lang="{tag}"><seg>{unit[tag]}</seg></tuv>' for tag in unit)

    body = "".join(f"<tu>{variants(unit)}</tu>" for unit in units)
    return f'<tmx><header srclang="en"/><body>{body}</body></tmx>'


def job(*units):
    """XLIFF 1.2, from each unit's source and its whole target element."""
    body = "".join(f"<trans-unit><source>{s}</source>{t}</trans-unit>" for s, t in units)
    file = f'<file source-language="en" target-language="de"><body>{body}</body></file>'
    return f'<xliff xmlns:mq="MQXliff">{file}</xliff>'
