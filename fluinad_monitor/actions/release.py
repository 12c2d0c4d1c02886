"""Choosing a run's weights, confirming them on other text, and writing the model to ship."""

import os
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.actions.mixtures import MOST_DECODES, Search
from fluinad_monitor.actions.probe import dev_rows, in_subwords, make_suite
from fluinad_monitor.actions.trials import Candidate, Trials
from fluinad_monitor.diagnosis.advice import after_release
from fluinad_monitor.diagnosis.changes import changes_between
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.monitor.evaluator import Evaluator
from fluinad_monitor.options import MOST_PROBES, DevSet, OwnJudge, SelectPolicy, check_range
from fluinad_monitor.outputs.release import SUMMARY, Release, changes_text, summary_page
from fluinad_monitor.outputs.tables import checks_off_text
from fluinad_monitor.probes.suite import Suite
from fluinad_monitor.runs.choice import Choice, store_choice
from fluinad_monitor.runs.holding_back import Parted, parted, refuse_too_little
from fluinad_monitor.runs.lock import Lock
from fluinad_monitor.runs.new_folder import NewFolder
from fluinad_monitor.runs.ranking import candidates, standings
from fluinad_monitor.runs.reasons import recipe
from fluinad_monitor.runs.remembered import Remembered
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.runs.translator import ModelOptions
from fluinad_monitor.scoring.differences import Difference
from fluinad_monitor.scoring.evaluation_set import MAIN, PROBES, EvaluationSet
from fluinad_monitor.scoring.pairing import Evaluation
from fluinad_monitor.scoring.probing import score_probes
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.scoring.verdict import Verdict, listed, verdict_on
from fluinad_monitor.storage import StrPath, write_bytes
from fluinad_monitor.text.lines import Paths
from fluinad_monitor.text.translation import Limits
from fluinad_monitor.trainers import is_model, scored_run, translator_of

_MOST_HELD_BACK = 1_000
_JUDGES_FINDING = "meaning"


@public
def release(
    model_dir: StrPath,
    output: StrPath | None = None,
    *,
    against: StrPath | None = None,
    src: StrPath | None = None,
    ref: StrPath | None = None,
    accept: Collection[str] = (),
    policy: SelectPolicy | None = None,
    parent: StrPath | None = None,
    dev_sets: Sequence[DevSet] = (),
    probes: int = 50,
    segment: str | None = None,
    src_factors: Paths = None,
    python: StrPath | None = None,
    device: str | None = None,
    prompt: str | None = None,
    languages: Sequence[str] = (),
    judge: OwnJudge | None = None,
) -> Release:
    """Write a run's best weights to a new model folder, unless they are worse than the baseline.

    The baseline is the model `against`: by default the parent, or else the trainer's best. The
    verdict rests on `src` and `ref`, or else on a part of the dev set that is held back. `accept`
    names losses that are no obstacle. The other arguments are those of `blend` and `compare`.

    It raises if the model cannot be judged, as when too little text is left outside the training
    text, or when the run had a `judge` of your own that is not given here.
    """
    check_range("probes", probes, 0, MOST_PROBES)
    if against and not is_model(against):
        raise FluinadError(f"--against {against} is no model folder, and no name on the hub")
    layout = scored_run(model_dir).trainer.for_writing().layout
    folder = NewFolder(model_dir, layout, output, "release")
    accepted = {accept} if isinstance(accept, str) else set(accept)
    with Lock(layout):  # A monitor would delete kept weights.
        run, options = scored_run(model_dir), ModelOptions(python=python, device=device)
        settings = Settings(select=policy or Settings.read(layout).select)
        _require_judge(run, judge, accepted)
        trials = Trials(run, dev_sets, options, MOST_DECODES + 2, judge)
        settings.check_dev_sets(trials.sets)
        how = replace(options, prompt=prompt, languages=languages)
        other = _other_model(trials, against, how) if against else None
        rows = in_subwords(dev_rows([model_dir], src, ref, src_factors), segment)
        offered = EvaluationSet(sources=[r[:-1] for r in rows], references=[[r[-1] for r in rows]])
        trained_on = trials.trained_on([offered, *trials.sets.values()])
        most = len(rows) if src or ref else _MOST_HELD_BACK
        text = parted(trials.sets, offered, most, trained_on or ())
        refuse_too_little(text, accepted)
        held = text.to_confirm_on[MAIN]
        to_edit = [(*s, r) for s, r in zip(held.sources or (), held.references[0], strict=True)]
        suite = make_suite(to_edit, probes, 1, segment) if probes else None

        search = Search(trials, settings.select, text.to_choose_on)
        origin, (title, rival) = search.parent(parent), search.rival()
        chosen, weights, why = _choose(search, origin, settings.select)
        trials.most_decodes, confirming = 2, trials.evaluator(text.to_confirm_on)
        ours = _evaluation(trials, confirming, suite, trials.translator(chosen), trials.limits)
        baseline = other or (trials.translator(origin or rival), trials.limits)
        theirs = _evaluation(trials, confirming, suite, *baseline)
        verdict = _decided(verdict_on(ours, theirs), accepted)

        name = os.fspath(against) if against else origin.name if origin else title
        lines = verdict.lines("this model", name)
        losses = list(dict.fromkeys(one.group for one in verdict.losses))
        open_losses = [one for one in verdict.losses if not _names(one) & accepted]
        if losses and not open_losses:
            lines.append(f"The loss on {listed(losses)} is accepted.")
        command = _command(model_dir, output=output, against=against, src=src, ref=ref)
        done = Release(
            verdict=verdict.word,
            model=None if open_losses else folder.path,
            reasons=[
                *lines,
                f"It is {weights}. {why}",
                *_not_tested(text, trained_on, ours.results[MAIN]),
                _on_what(text, src or ref, len(rows)),
            ],
            weights=weights,
            against=name,
            losses=losses,
            could_miss=verdict.could_miss,
            results=dict(ours.results),
            baseline=dict(theirs.results),
            probes=ours.probes,
            changes=changes_between(theirs.segments[MAIN], ours.segments[MAIN]),
            next_step=after_release(
                verdict, open_losses, ours.probes, run.trainer, model_dir, command
            ),
        )
        _store(done, lines, chosen, trials, folder)
    return done


def _require_judge(run: Run, judge: OwnJudge | None, accepted: Collection[str]) -> None:
    """A judge is called only where the user names it, so the run's own cannot be taken over."""
    if run.own_judge() and not judge and _JUDGES_FINDING not in accepted:
        raise FluinadError(
            f"this run was scored with your judge {run.own_judge()}, which is asked only if "
            f"--judge names it; give it again, or ship without it with --accept {_JUDGES_FINDING}"
        )


def _decided(verdict: Verdict, accepted: Collection[str]) -> Verdict:
    """Raise if the model cannot be judged. An accepted further set need not be judged at all."""
    obstacles = [one for one in verdict.obstacles if not (one.dev_set and one.dev_set in accepted)]
    verdict = replace(verdict, obstacles=obstacles)
    if obstacles:
        raise FluinadError(f"the model cannot be judged: {verdict.why_undecided}")
    return verdict


def _choose(
    search: Search, parent: Candidate | None, policy: SelectPolicy
) -> tuple[Candidate, str, str]:
    """The trainer's best, unless something is better. Also what it is, and why it was taken."""
    title, rival = search.rival()
    by_record = {search.record(one): one for one in search.checkpoints.values()}
    start = [search.record(parent)] if parent else []
    numbers, share = search.mix(5, parent, always=False)
    named = {search.mixtures[s]: recipe(numbers, s) for s in (share, 0) if s is not None}
    for record in standings([*start, *by_record], policy)[:1]:
        named.setdefault(by_record[record], by_record[record].name)
    allowed = candidates([*start, *map(search.record, (rival, *named))], policy)
    others = [one for one in named if one is not rival and search.record(one) in allowed]
    for one in others:
        verdict = search.against(title, rival, one, len(others)).verdict
        if verdict.gains and not verdict.losses:
            gains = listed(gain.group for gain in verdict.gains)
            return one, named[one], f"It was chosen for being better than {title}, on {gains}."
    if search.record(rival) in allowed:
        what = rival.name if title == rival.name else f"{rival.name}, {title}"
        return rival, what, "No other checkpoint, average or blend was better."
    if not others:
        raise FluinadError(search.why_none(parent))
    return others[0], named[others[0]], f"It was chosen since {title} forgets more than is allowed."


def _other_model(
    trials: Trials, model: StrPath, options: ModelOptions
) -> tuple[Remembered, Limits]:
    """A folder is known by the sizes and times of the files in it."""
    translator, folder = translator_of(model, options), Path(model)
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    states = [[f.stat().st_size, str(f.stat().st_mtime_ns)] for f in files if f.is_file()]
    key = [
        ascii(os.path.abspath(model) if files else model),
        states,
        options.prompt,
        options.languages,
    ]
    return Remembered(os.fspath(model), trials.journal(key), lambda: translator), translator.limits


def _evaluation(
    trials: Trials, evaluator: Evaluator, suite: Suite | None, model: Remembered, limits: Limits
) -> Evaluation:
    sets = {name: scorer.text.sources or () for name, scorer in evaluator.scorers.items()}
    found = trials.translate(model, {**sets, PROBES: suite.sources if suite else ()})
    profile = evaluator.scorers[MAIN].profile
    probed = score_probes(suite, found[PROBES], limits, profile) if suite else None
    return replace(evaluator.score_read(1, evaluator.read(found)).evaluation, probes=probed)


def _names(loss: Difference) -> set[str]:
    return {loss.name, loss.group, *["probes"] * (loss.dev_set == PROBES)}


def _command(model_dir: StrPath, **paths: StrPath | None) -> str:
    flags = (word for name, path in paths.items() if path for word in (f"--{name}", path))
    return shlex.join(["fluinad", "release", *map(str, (model_dir, *flags))])


def _not_tested(text: Parted, trained_on: Collection[str] | None, result: Result) -> Iterator[str]:
    """Sentences on what the verdict leaves out."""
    if trained_on is None:
        yield "The training text is not to be found, so the test text could not be checked for it."
    for name, count in text.in_training.items():
        where = f"the dev set '{name}'" if name else "the test text"
        if count:
            yield f"{count:,} segments of {where} are in the training text, and were left out."
        if name not in text.to_confirm_on:
            yield f"Nothing of {where} was left to test."
    if result.checks_off:
        yield f"These kinds of error were not looked for: {checks_off_text(result)}."


def _on_what(text: Parted, src: StrPath | None, offered: int) -> str:
    size, sets = len(text.to_confirm_on[MAIN]), [name for name in text.to_confirm_on if name]
    what = f"{size:,} segments that were held back from the dev set"
    if src:
        in_dev_set = offered - size - text.in_training[MAIN]
        shared = f" ({in_dev_set:,} more are in the dev set)" if in_dev_set > 0 else ""
        what = f"{size:,} segments of {Path(src).name}{shared}"
    also = f", and half of {listed(sets)}" * bool(sets)
    caveat = " The trainer's own choice has seen them." * (text.is_halved or not src)
    return f"The verdict rests on {what}{also}, which this choice did not see.{caveat}"


def _store(
    done: Release, lines: list[str], chosen: Candidate, trials: Trials, folder: NewFolder
) -> None:
    """A mixture has by now translated all of the run's own sets, in two parts."""
    run = trials.run
    whole = None if chosen.record else trials.step(chosen, 1, trials.evaluator(trials.sets), None)
    weights = None
    if done.model:
        with folder.draft() as draft:
            mixed = run.trainer.mix(chosen.shares, draft, trials.options)
            weights = done.model / mixed.relative_to(draft)
            write_bytes(draft / SUMMARY, summary_page(done).encode())
    choice = Choice(
        name="the release",
        folder=done.model,
        weights=weights,
        verdicts=[(done.verdict, lines)],
        summary=[*done.reasons[len(lines) :], *changes_text(done)],
        last_checkpoint=run.history.records[-1].checkpoint,
        checkpoint=chosen.record.checkpoint if chosen.record else None,
        results=whole.record.results if whole else {},
        segments=whole.evaluation.segments if whole else {},
        next_step=done.next_step,
    )
    store_choice(choice, run.layout)
