"""False alarms: findings on professional translations of the same news sentences."""

import fluinad_monitor as fluinad
from benchmarks.validation.data import show

SECOND = {"es": "es-MX", "fr": "fr-CA", "pt": "pt-BR"}


def run(data):
    codes = sorted(file.suffix[1:] for file in (data.folder / "human").glob("news.??"))
    pairs = [("en", code) for code in codes if code != "en"]
    rows = []
    for source, target in (*pairs, *(pair[::-1] for pair in pairs)):
        profile = data.news_profile(source, target)
        sources, outputs = (data.news(code, data.half) for code in (source, target))
        ways = [(None, sources)]
        if target in SECOND:
            second = data.news(SECOND[target], data.half)
            ways += [(second, sources), (second, None)]
        rows.append([f"{source}-{target}"])
        for references, given in ways:
            for own in (profile, None):
                language = {} if own else {"language": target}
                scorer = fluinad.Scorer(own, references, sources=given, **language)
                found = [bool(one["findings"]) for one in scorer.score(outputs).segments]
                rows[-1].append(100 * sum(found) / len(found))
    ways = ("source", "both", "reference")
    headers = ["pair", *(f"{way}{how}" for way in ways for how in ("", ", no profile"))]
    show(
        "Percent of right translations with a finding, by what they are set against",
        headers,
        rows,
        1,
    )
