"""The rated sets, and the profiles that they are scored under."""

import csv
import gzip
import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tabulate import tabulate

import fluinad_monitor as fluinad
from fluinad_monitor.judges.judge import JUDGE
from fluinad_monitor.judges.slow_lane import SlowLane
from fluinad_monitor.profile.profile import as_profile
from fluinad_monitor.storage import json_lines, write_bytes, write_lines

# The sets whose sources each have many rows are sampled more thinly.
_THINNING = {"minimal_edits": 0.5, "mqm_ted": 0.3}


@dataclass
class Data:
    folder: Path
    work: Path
    encoder: str | None
    judge: str | None = None
    half: str = "test"
    share: float | None = None
    _profiles: dict = field(default_factory=dict)
    _answers: dict = field(default_factory=dict)

    def rated(self, name):
        (path,) = (self.folder / "rated").glob(f"{name}.tsv*")
        opener = gzip.open if path.suffix == ".gz" else open
        with opener(path, "rt", encoding="utf-8", newline="\n") as file:
            rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        return {column: np.array([row[column] for row in rows], object) for column in rows[0]}

    def wmt(self):
        """The ratings of WMT23 and WMT24, by language pair."""
        return {
            pair: {column: values[rated["pair"] == pair] for column, values in rated.items()}
            for rated in map(self.rated, ("mqm_wmt23", "esa_wmt24"))
            for pair in dict.fromkeys(rated["pair"])
        }

    def news(self, language, half):
        lines = (self.folder / f"human/news.{language}").read_text("utf-8").split("\n")[:-1]
        return lines[: len(lines) // 2] if half == "test" else lines[len(lines) // 2 :]

    def news_profile(self, source, target):
        """A small one, from the half of the professional translations that is not scored."""
        other = "dev" if self.half == "test" else "test"
        if not (folder := self.work / f"{source}-{target}.{other}").exists():
            for code in (source, target):
                write_lines(self.work / f"news.{code}", self.news(code, other))
            files = {"target": self.work / f"news.{target}", "source": self.work / f"news.{source}"}
            fluinad.fit(output=folder, options=fluinad.FitOptions(language=target), **files)
        return fluinad.Profile.load(folder)

    @property
    def oversampling(self):
        """How many times as often a sample keeps hallucinations, which are rare."""
        return min(4, 1 / (self.share or 1))

    def part(self, name):
        """Half of a set, split by a hash of the source sentence. Settings were chosen on `dev`."""
        rated = self.rated(name)
        hashes = [hashlib.sha256(source.encode()).digest() for source in rated["src"]]
        keep = np.array([sha[0] % 2 == (self.half == "test") for sha in hashes])
        if self.share:
            lots = np.array([int.from_bytes(sha[1:5], "big") / 2**32 for sha in hashes])
            is_rare = rated.get("hallucination", "") == "1"
            keep &= lots < self.share * _THINNING.get(name, 1) * np.where(
                is_rare, self.oversampling, 1
            )
        return {column: values[keep] for column, values in rated.items()}

    def profile(self, name):
        if name not in self._profiles:
            self._profiles[name] = as_profile(self._load_or_fit(name))
            models = self._profiles[name].loaded_models
            if JUDGE in models:  # They share the judge's answers.
                self._answers |= models[JUDGE].answers
                models[JUDGE].answers = self._answers
                SlowLane(models.slow, self.work / "judged.jsonl").close()
        return self._profiles[name]

    def keep_answers(self):
        if self._answers:
            rows = ([key, *answer] for key, answer in self._answers.items())
            write_bytes(self.work / "judged.jsonl", json_lines(rows))

    def _load_or_fit(self, name):
        if (self.work / name).exists():
            return fluinad.Profile.load(self.work / name)
        # The news dev and test sets hold rated references, so only its training text is used.
        news, ted = self.folder / "corpora/news_de-en", self.folder / "corpora/ted_de-en"
        on_news = {"target": news / "train.en", "source": news / "train.de"}
        on_ted = {"target": ted / "train.en", "source": ted / "train.de"}
        on_ted |= {"held_out": ted / "dev.en", "held_out_source": ted / "dev.de"}
        into_german = {"target": ted / "train.de", "source": ted / "train.en"}
        into_german |= {"held_out": ted / "dev.de", "held_out_source": ted / "dev.en"}
        text, options = {
            "news+judge": (on_news, {"judge": self.judge}),
            "news+both": (on_news, {"judge": self.judge, "encoder": self.encoder}),
            "ted+judge": (on_ted, {"judge": self.judge}),
            "ted-de": (into_german, {}),
            "ted-de+judge": (into_german, {"judge": self.judge}),
            "news": (on_news, {}),
            "news+vectors": (on_news, {"vectors": self.folder / "vectors/en.vec.gz"}),
            "news+hub-vectors": (on_news, {"vectors": self.encoder}),
            "news+encoder": (on_news, {"encoder": self.encoder, "adequacy": "encoder"}),
            "ted": (on_ted, {}),
            "ted+encoder": (on_ted, {"encoder": self.encoder, "adequacy": "encoder"}),
            "large": ({"target": self.folder / "lm/news.en.gz", "held_out": ted / "dev.en"}, {}),
        }[name]
        return fluinad.fit(output=self.work / name, options=fluinad.FitOptions(**options), **text)


def score(profile, outputs, references=None, sources=None):
    """Each segment score as an array."""
    references, sources = (None if x is None else list(x) for x in (references, sources))
    segments = fluinad.Scorer(profile, references, sources=sources).score(list(outputs)).segments
    assert len(segments) == len(outputs), "a rated row has an empty reference or source"
    names = [name for name in segments[0] if name not in ("findings", "hints")]
    return {name: np.array([segment[name] for segment in segments]) for name in names}


def pearson(scores, ratings):
    return np.corrcoef(scores, ratings.astype(float))[0, 1]


def precision_recall_f1(predicted, actual):
    hits = (predicted & actual).sum()
    return [
        100 * hits / n
        for n in (predicted.sum(), actual.sum(), (predicted.sum() + actual.sum()) / 2)
    ]


def show(title, headers, rows, digits):
    table = tabulate(rows, headers, "github", floatfmt=f".{digits}f", missingval="")
    print(f"\n### {title}\n\n{table}", flush=True)
