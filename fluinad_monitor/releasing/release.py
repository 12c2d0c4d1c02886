"""Choosing a run's weights, writing their folder, and confirming that folder on other text."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.comparing.probe import make_suite
from fluinad_monitor.decisions.accepting import Accepted
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.probing import Probed
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.next_step import NextStep
from fluinad_monitor.options import (
    MOST_PROBES,
    AnyJudge,
    Command,
    DevSet,
    OwnJudge,
    SelectPolicy,
    check_range,
)
from fluinad_monitor.readers.lines import Paths
from fluinad_monitor.releasing.advice import after_refusal, after_shipping
from fluinad_monitor.releasing.changes import changes_between
from fluinad_monitor.releasing.confirming import Confirmation, other_model
from fluinad_monitor.releasing.details import changes_text, left_out, tested_on, what_confirms
from fluinad_monitor.releasing.exports import check_exports, make_exports
from fluinad_monitor.releasing.first_screen import overview_of
from fluinad_monitor.releasing.judgement import Contestant, Judgement, judge_release
from fluinad_monitor.releasing.request import PROBES_OF_EACH_KIND, ReleaseRequest
from fluinad_monitor.releasing.result import Release
from fluinad_monitor.releasing.run_text import offered_text
from fluinad_monitor.releasing.search import Chosen, Search
from fluinad_monitor.releasing.split import refuse_too_little, split
from fluinad_monitor.releasing.summary import SUMMARY, summary_page
from fluinad_monitor.releasing.trials import Exam, Trials
from fluinad_monitor.releasing.usage import RunInstructions, usage_of
from fluinad_monitor.reporting.subject import about_run
from fluinad_monitor.run.choice import RELEASE, Decision, store_decision
from fluinad_monitor.run.lock import Lock
from fluinad_monitor.run.new_folder import NewFolder
from fluinad_monitor.run.recommended import REFUSED_MODEL
from fluinad_monitor.run.remembered_judge import remembered_judge
from fluinad_monitor.run.reviews import what_is_missed
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.settings import Settings, selection_policy
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import StrPath, write_bytes
from fluinad_monitor.trainers import is_model, scored_run
from fluinad_monitor.trainers.lineage import note_origin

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
    probes: int = PROBES_OF_EACH_KIND,
    segment: str | Command | None = None,
    src_factors: Paths = None,
    python: StrPath | None = None,
    device: str | None = None,
    prompt: str | None = None,
    languages: Sequence[str] = (),
    judge: AnyJudge | None = None,
    checkpoint: int | None = None,
    command: str | Command | None = None,
    export: Collection[str] = (),
    glossary: StrPath | None = None,
    verbatim: Sequence[str] = (),
) -> Release:
    """Write a run's best weights to a new model folder, unless they are worse than the baseline.

    The folder is loaded as a user would load it, and the verdict is on its translations of `src`
    and `ref`, or else of a part of the dev set that is held back. The baseline is the model
    `against`: by default the parent, or else the trainer's best.

    `accept` names losses that you can live with, each as `NAME` or `NAME=POINTS`. `checkpoint`
    names the weights to release, in place of the search. `command` is a shell command that
    translates with the file `{weights}`. `export` lists further formats, such as
    `ctranslate2:int8`. The other arguments are those of `blend` and `compare`.

    By default the glossary, the patterns and the judge are the run's own. A judge that is a server
    or a Python object has to be given again, as has one that another user or machine ran.

    `FluinadError` is raised if the model cannot be judged, as when too little text is left outside
    the training text, or when the run's judge cannot be asked.
    """
    check_range("probes", probes, 0, MOST_PROBES)
    if against and not is_model(against):
        raise FluinadError(
            f"--against {against} is no model folder, and no name on the Hugging Face hub"
        )
    request = ReleaseRequest(
        model_dir=model_dir,
        output=output,
        against=against,
        src=src,
        ref=ref,
        accept=[accept] if isinstance(accept, str) else list(accept),
        policy=policy,
        checkpoint=checkpoint,
        parent=parent,
        dev_sets=dev_sets,
        probes=probes,
        segment=segment,
        src_factors=src_factors,
        export=[export] if isinstance(export, str) else list(export),
        judge=judge,
        glossary=glossary,
        verbatim=verbatim,
        options=ModelOptions(
            python=python,
            device=device,
            prompt=prompt,
            languages=languages,
            command=Command(command) if isinstance(command, str) else command,
        ),
    )
    layout = scored_run(model_dir).trainer.for_writing().layout
    folder = NewFolder(model_dir, layout, output, "release", takes_over=SUMMARY)
    with Lock(layout):  # A monitor would delete kept weights.
        return _Releasing(scored_run(model_dir), request, folder).run()


class _Releasing:
    """One call of `release`. Making it refuses all that can be refused before any translating."""

    def __init__(self, run: Run, request: ReleaseRequest, folder: NewFolder) -> None:
        self._run, self._request, self._folder = run, request, folder
        self._accepted = Accepted.parse(request.accept)
        additions = replace(request.additions, judge=request.judge or self._runs_judge())
        self._policy = selection_policy(run.layout, request.policy)
        # A prompt and languages are meant for the model of --against.
        run_options = replace(request.options, prompt=None, languages=())
        trials = Trials(run, request.dev_sets, run_options, additions)
        self._trials = trials
        Settings(select=self._policy).check_dev_sets(trials.sets)
        check_exports(request.export, trials.backend)

        offered = offered_text(run, request, trials.backend)
        self._trained_on = trials.trained_on(filter(None, [offered, *trials.sets.values()]))
        self._offered = len(offered) if offered else 0
        most = self._offered if request.src or request.ref else _MOST_HELD_BACK
        self._split = split(trials.sets, offered, most, self._trained_on or ())
        refuse_too_little(self._split, self._accepted.of_any_size)

        exam = self._confirming_exam()
        self._against = None
        if request.against:
            self._against = other_model(trials, request.against, request.options, exam)
        choosing = trials.exam(self._split.to_choose_on)
        self._search = Search(trials, self._policy, choosing, request.parent)
        self._confirmation = Confirmation(trials, self._search, exam, choosing.parts[MAIN])

    def run(self) -> Release:
        """Choose the weights, write and test their folder, and store the decision."""
        chosen = self._choose()
        with self._folder.draft() as draft:
            self._trials.backend.export(chosen.candidate.shares, draft)
            weights = self._folder.path / self._trials.backend.weights_in(draft).relative_to(draft)
            model = self._confirmation.of_folder(draft, chosen)
            baseline = self._confirmation.baseline(self._against)
            judgement = self._judge(model, baseline)
            done = self._result(draft, chosen, model, baseline, judgement)
            decision = self._decision(done, judgement, chosen, weights, baseline)
            if done.model:
                write_bytes(draft / SUMMARY, summary_page(done, self._usage(draft)).encode())
                note_origin(draft, done.model, self._run)
                self._folder.move_into_place(draft)
        store_decision(decision, self._run.layout)
        return done

    def _runs_judge(self) -> OwnJudge | None:
        """The user's own judge that the run was scored with, unless its findings are accepted."""
        name = self._run.own_judge()
        if not name or _JUDGES_FINDING in self._accepted.of_any_size:
            return None
        judge = remembered_judge(self._run)
        if not judge:
            raise FluinadError(
                f"this run was scored with your judge {name}, which is asked only if --judge "
                f"names it; give it again, or ship without it with --accept {_JUDGES_FINDING}"
            )
        return judge

    def _confirming_exam(self) -> Exam:
        request, text = self._request, self._split.to_confirm_on[MAIN].text
        suite = None
        if request.probes and self._trials.can_translate and text.sources and text.references:
            pairs = zip(text.sources, text.references[0], strict=True)
            rows = [(*source, reference) for source, reference in pairs]
            suite = make_suite(
                rows, request.probes, 1, request.segment, self._trials.profile.verbatim_patterns
            )
        if self._trials.can_translate and not text.sources:
            raise FluinadError(
                "the run has no sources to translate; give a test set with --src and --ref"
            )
        return self._trials.exam(self._split.to_confirm_on, suite)

    def _choose(self) -> Chosen:
        number = self._request.checkpoint
        if number is None:
            return self._search.best()
        candidate = self._search.checkpoints.get(number)
        if not candidate:
            known = ", ".join(map(str, self._search.checkpoints))
            raise FluinadError(
                f"checkpoint {number} has no scored weights; give --checkpoint one of {known}"
            )
        return Chosen(candidate, candidate.name, "You named it with --checkpoint.", candidate)

    def _judge(self, model: Evaluation, baseline: Contestant) -> Judgement:
        confirmation, limits = self._confirmation, self._policy.max_forgetting
        parent = baseline.evaluation
        if self._against and self._search.parent and limits:
            parent = confirmation.of_candidate(self._search.parent)
        earlier = [] if self._against else list(confirmation.original_parent())
        judgement = judge_release(model, baseline, parent, earlier, limits, self._accepted)
        return replace(judgement, lines=[*judgement.lines, *confirmation.on_characters()])

    def _result(
        self,
        draft: Path,
        chosen: Chosen,
        model: Evaluation,
        baseline: Contestant,
        judgement: Judgement,
    ) -> Release:
        """Make the exports of a model that ships, and put the whole outcome into words."""
        confirmation, request, run = self._confirmation, self._request, self._run
        ships = not judgement.open_losses
        exports = []
        if ships:
            backend, evaluate = self._trials.backend, confirmation.of_translator
            device = request.options.device
            exports = make_exports(request.export, backend, draft, model, evaluate, device)
        step = self._next_step(judgement, chosen, model.probes)
        missed = what_is_missed(run.layout, self._dev_segments(chosen))
        test_set = request.src or request.ref
        reasons = [
            *judgement.lines,
            f"This model is {chosen.made_of}. {chosen.why}",
            *(export.account for export in exports),
            *confirmation.untested,
            missed,
            *left_out(self._split, self._trained_on is not None, model.results[MAIN]),
            what_confirms(self._split, test_set, self._offered, run.trainer.name),
        ]
        overview = overview_of(
            judgement,
            model,
            baseline.name,
            about_run(run, chosen.made_of, tested_on(self._split, test_set)),
            [missed, *confirmation.on_characters()],
            is_adapted=bool(self._search.parent),
        )
        written = {e.form: self._folder.path / e.folder for e in exports if e.folder}
        return Release(
            verdict=judgement.word,
            model=self._folder.path if ships else None,
            overview=overview,
            reasons=reasons,
            weights=chosen.made_of,
            against=baseline.name,
            losses=list(dict.fromkeys(loss.group for loss in judgement.losses)),
            could_miss=judgement.verdict.could_miss,
            forgetting=judgement.forgetting,
            results=dict(model.results),
            baseline=dict(baseline.evaluation.results),
            probes=model.probes,
            unwritable=confirmation.unwritable,
            changes=changes_between(baseline.evaluation.segments[MAIN], model.segments[MAIN]),
            exports={form: written.get(form) for form in request.export},
            next_step=step.advice,
            next_command=step.command,
        )

    def _usage(self, draft: Path) -> RunInstructions:
        sources = self._trials.sets[MAIN].sources
        factors = len(sources[0]) - 1 if sources else 0
        schemes = self._run.history.records[-1].result.schemes
        return usage_of(self._trials.backend, draft, self._request.options, schemes, factors)

    def _dev_segments(self, chosen: Chosen) -> Sequence[Segment]:
        """The chosen weights' stored translations of the dev set. A mixture has none yet."""
        record = chosen.candidate.record
        return self._run.segments.read(record) if record else ()

    def _next_step(self, judgement: Judgement, chosen: Chosen, probed: Probed | None) -> NextStep:
        if not judgement.open_losses:
            return after_shipping(judgement, probed, self._run, self._request)
        can_forget_less = self._search.can_blend and not (
            self._policy.max_forgetting or self._request.checkpoint
        )
        ingredient = chosen.main_ingredient.record
        assert ingredient
        return after_refusal(
            judgement, self._run, self._request, ingredient.checkpoint, can_forget_less
        )

    def _decision(
        self,
        done: Release,
        judgement: Judgement,
        chosen: Chosen,
        weights: Path,
        baseline: Contestant,
    ) -> Decision:
        """The record that every view of the run shows."""
        record, before = chosen.candidate.record, baseline.evaluation.probes
        probes = []
        if done.probes and self._trials.can_translate:  # Or they are the history's own.
            if before and before.kinds:
                probes.append((baseline.name, replace(before, failures=[])))
            probes.append((RELEASE if done.model else REFUSED_MODEL, done.probes))
        decision = Decision(
            name=RELEASE,
            made_of=chosen.made_of,
            folder=done.model,
            weights=weights if done.model else None,
            verdicts=[(done.verdict, judgement.lines)],
            summary=[*done.reasons[len(judgement.lines) :], *changes_text(done)],
            last_checkpoint=self._run.history.records[-1].checkpoint,
            checkpoint=record.checkpoint if record else None,
            next_step=done.next_step,
            next_command=done.next_command,
            overview=done.overview,
            probes=probes,
        )
        if record:
            return decision
        # The history has no line for a mixture, so its results on the run's sets are stored here.
        whole = self._trials.evaluate_from_history(chosen.candidate, self._trials.exam())
        return replace(decision, results=whole.results, segments=whole.segments)
