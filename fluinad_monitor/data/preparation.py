"""The steps of `prepare`, in their order. Each stages its text on disk for the next."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path

from fluinad_monitor.data import account, rehearsal
from fluinad_monitor.data.after_preparing import after_preparing, recipe_for
from fluinad_monitor.data.bitext import Bitext, StagedBitext, drawn, interleaved, staged_paths
from fluinad_monitor.data.character_pairs import CharacterTeacher
from fluinad_monitor.data.cleaner import Cleaner, CleaningOptions, Removals
from fluinad_monitor.data.hardening_step import PAIRS_TO_LEARN_FROM, editor_for, with_hardening
from fluinad_monitor.data.old_pairs import OldPairs
from fluinad_monitor.data.old_text import OLD
from fluinad_monitor.data.parent_translator import ParentTranslator
from fluinad_monitor.data.prepare_inputs import PrepareInputs
from fluinad_monitor.data.prepare_request import PrepareRequest
from fluinad_monitor.data.prepared import Prepared
from fluinad_monitor.data.prepared_folder import Contents, PreparedFolder
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.next_steps.commands import curable_kinds
from fluinad_monitor.next_steps.provenance import PrepareNote
from fluinad_monitor.probes.editing import Editor, Row
from fluinad_monitor.probes.hardening import Hardener
from fluinad_monitor.progress import counting
from fluinad_monitor.readers.bilingual import line_breaks_in
from fluinad_monitor.run.checksums import checksum_of
from fluinad_monitor.run.forecast import Forecast, forecast_for
from fluinad_monitor.run.mixtures import TARGETS_TO_REMEMBER, remember_mixture
from fluinad_monitor.text.characters import opposite_of
from fluinad_monitor.text.fingerprints import fingerprint
from fluinad_monitor.trainers.huggingface.new_pieces import FixedVocabularyError
from fluinad_monitor.trainers.lineage import note_origin

_HARDENING_SHARES = {"joined": 0.08, "fragment": 0.01}  # Edited pairs for each pair of the text.
_ROWS_TO_PROBE = 500


class Preparation:
    """Runs the steps of `prepare`, which builds the training text for adapting a model.

    The constructor refuses all that can be refused before any long work.
    """

    def __init__(
        self, request: PrepareRequest, text: Bitext, folder: PreparedFolder, scratch: Path
    ) -> None:
        self._request, self._text, self._folder, self._scratch = request, text, folder, scratch
        self._given = PrepareInputs(request, text, scratch)
        self._parent, self._width = self._given.parent, len(text.files)
        self._dev, self._old_dev_sets = self._given.dev_rows, self._given.old_dev_sets
        folder.check_dev_set(self._dev)
        encoder = request.encoder and (os.fspath(request.encoder), request.options.device or "cpu")
        self._cleaning = CleaningOptions(
            seed=request.seed, encoder=encoder or None, jobs=request.jobs, may_be_tiny=True
        )
        self._earlier = folder.earlier_dev_sentences(writes_dev=bool(self._dev or request.dev))
        self._account: list[str] = []

    def run(self) -> Prepared:
        """Carry out every step, write the folder, and return what was done."""
        given = self._given
        rows = given.subwords.applied(counting(self._text, "Reading"), self._text.files[0])
        new_text = self._stage(rows, "given")
        inspected = counting(new_text, "Inspecting", new_text.size)
        forecast = forecast_for(inspected, given.limits, [row[0] for row in self._dev])
        kept, removals = self._clean(new_text)
        sample = kept.sample(PAIRS_TO_LEARN_FROM, self._request.seed).in_order()
        editor = editor_for(sample, given.subwords.segmenter)

        with ExitStack() as stack:
            translator = ParentTranslator(self._parent, sample) if self._parent else None
            if translator:
                stack.callback(translator.close)
            if translator and given.needs_translations:
                translator.check()
            characters = self._add_characters(kept, sample)
            hardener = self._hardener(translator, editor, sample)
            share = given.old_share(forecast)
            old_pairs = self._draw_old_pairs(kept, share, translator)

        teacher = CharacterTeacher(characters, kept, editor, given.limits)
        repeats = rehearsal.repeats_beside(kept.size, old_pairs.size, share.share)
        hardening = Counter[str]()
        passes = chain.from_iterable([kept] * repeats)
        if hardener:
            passes_left = counting(passes, "Hardening", kept.size * repeats)
            seed, jobs = self._request.seed, self._request.jobs
            new = self._stage(with_hardening(passes_left, hardener, hardening, seed, jobs), "new")
        else:
            new = self._stage(passes, "new")
        lessons = self._stage(self._lessons(teacher, sample, repeats), "lessons")
        count = rehearsal.old_pairs_to_write(new.size + lessons.size, old_pairs.size, share)
        old = self._stage(drawn(old_pairs, old_pairs.size, count, self._request.seed), "old")

        total = new.size + lessons.size + old.size
        self._account += account.of_additions(hardening, lessons.size)
        self._account += account.of_mixture(share, old.size, total, repeats, old_pairs.size)
        self._account += account.of_old_dev_sets(self._old_dev_sets, has_parent=bool(self._parent))
        done = replace(
            self._result(forecast, kept.size, removals),
            pairs=total,
            repeats=repeats,
            hardening=dict(sorted(hardening.items())),
            old_pairs=old.size,
            old_share=old.size / total,
            added_characters=characters,
            character_pairs=lessons.size,
        )
        done = self._write(done, interleaved([new, lessons, old]))
        if old.size:
            remembered = (text.sample(TARGETS_TO_REMEMBER, 1).in_order() for text in (kept, old))
            remember_mixture(*([row[-1] for row in rows] for rows in remembered))
        return done

    def _stage(self, rows: Iterator[Row], name: str) -> StagedBitext:
        return StagedBitext.write(rows, self._scratch / name, self._width)

    def _dev_sources(self) -> set[int]:
        """The fingerprints of all the sentences that no training pair may have as its source."""
        rows = chain(self._dev, *self._old_dev_sets.values())
        return set(map(fingerprint, (*(row[0] for row in rows), *self._earlier)))

    def _clean(self, text: StagedBitext) -> tuple[StagedBitext, Removals]:
        cleaner = Cleaner(text, self._cleaning)
        apart = list(cleaner.dev_rows(self._request.dev, self._earlier).values())
        self._folder.check_dev_set(apart)
        dev_sources = self._dev_sources() | {fingerprint(row[0]) for row in apart}
        paths = staged_paths(self._scratch / "kept", self._width)
        with ExitStack() as stack:
            files = [stack.enter_context(p.open("wb")) for p in (*paths, self._scratch / "removed")]
            removals, apart = cleaner.write(
                files[:-1], files[-1], apart, lambda line: fingerprint(line) in dev_sources
            )
        kept = StagedBitext(paths, text.size - removals.reasons.total() - len(apart))
        if not kept.size:
            causes = account.counted_reasons(removals.reasons)
            raise FluinadError(f"no pair of {self._text.files[0]} is left to train on: {causes}")
        self._dev = self._dev or apart
        self._account += account.of_cleaning(kept.size, removals, self._folder.removed, cleaner)
        self._account += account.of_reading(len(apart), *line_breaks_in(self._text.files))
        return kept, removals

    def _add_characters(self, kept: StagedBitext, sample: list[Row]) -> list[str]:
        """Give the parent the characters that it lacks, if it can take them, and return those."""
        parent = self._parent
        if not parent:
            return []
        limits, lost = parent.limits, set[str]()
        for row in chain(kept, self._dev):
            lost |= limits.unreadable(row[0]) | limits.unwritable(row[-1])
        lost |= limits.unwritable("".join(filter(None, map(opposite_of, lost))))
        characters = []
        if lost:
            try:
                sentences = [row[end] for row in sample for end in (0, -1)]
                characters = parent.add_characters(sorted(lost), sentences)
                self._account += account.of_characters(characters, lost, self._folder.parent)
            except FixedVocabularyError as error:
                self._account.append(f"The parent cannot be given new characters: {error}.")
        if parent.is_copy:
            self._folder.check_parent(parent.name)
        return characters

    def _hardener(
        self, translator: ParentTranslator | None, editor: Editor, sample: list[Row]
    ) -> Hardener | None:
        """A maker of pairs for the kinds of probe that the parent fails and that data cures."""
        if not translator:
            return None
        # A probe counts only where the parent translates well, which is in its own domain.
        rows = next(iter(self._old_dev_sets.values()), self._dev or sample[:_ROWS_TO_PROBE])
        try:
            probed = translator.probed(rows, self._given.subwords.segmenter, self._request.seed)
        except FluinadError as error:
            self._account.append(
                f"No pairs were added to cure the parent's faults, as it was not probed: {error}."
            )
            return None
        self._account += account.of_probes(probed, editor)
        kinds = account.kinds_to_harden(curable_kinds(probed), editor)
        shares = {kind: _HARDENING_SHARES[kind] for kind in kinds}
        return Hardener(editor, sample, shares, limits=self._given.limits) if shares else None

    def _draw_old_pairs(
        self, kept: StagedBitext, share: rehearsal.OldShare, translator: ParentTranslator | None
    ) -> StagedBitext:
        old = self._given.old
        if not (old and share.share):
            if share.share:
                self._account += account.of_missing_old_text(self._parent)
            return self._stage(iter(()), "drawn")
        drawer = OldPairs(old, self._given.subwords, self._cleaning, self._scratch)
        are_translated = not old.has_targets
        wanted = rehearsal.different_pairs_wanted(
            kept.size, share.share, are_translated=are_translated
        )
        old_pairs = drawer.draw(
            wanted, kept, self._dev_sources(), translator, needs_dev_set=not self._old_dev_sets
        )
        if old_pairs.dev_rows:
            self._old_dev_sets = {OLD: old_pairs.dev_rows}
        self._account += account.of_old_pairs(old, drawer.size, old_pairs)
        return old_pairs.pairs

    def _lessons(self, teacher: CharacterTeacher, sample: list[Row], repeats: int) -> Iterator[Row]:
        for number in range(repeats):
            yield from teacher.pairs(sample, f"{self._request.seed} {number}")

    def _result(self, forecast: Forecast, kept: int, removals: Removals) -> Prepared:
        """The result as it would be if nothing had been added to the cleaned text."""
        folder, parent = self._folder, self._parent
        model = None
        if parent:
            model = os.fspath(folder.parent) if parent.is_copy else parent.folder
        return Prepared(
            source=folder.training[0],
            target=folder.training[-1],
            source_factors=folder.training[1:-1],
            parent=model,
            old_share=0,
            pairs=kept,
            kept=kept,
            repeats=1,
            old_pairs=0,
            removed=dict(removals.reasons.most_common()),
            removed_file=folder.removed,
            dev=folder.dev_files() if self._dev else [],
            old_dev_sets={name: folder.dev_files(name) for name in self._old_dev_sets},
            forecast=forecast,
            added_characters=[],
            character_pairs=0,
            hardening={},
            warnings=list(forecast.warnings()),
            account=[*account.of_parent(parent, forecast), *self._account],
            next_step="",
            next_command=None,
        )

    def _write(self, done: Prepared, training: Iterator[Row]) -> Prepared:
        """Write the folder, and return the result with its next step."""
        request, parent, folder = self._request, self._parent, self._folder
        copy = Path(parent.folder) if parent and parent.is_copy else None
        if copy and parent and parent.run and parent.run.history.records:
            note_origin(copy, folder.parent, parent.run)
        recipe, model_dir = recipe_for(done, parent, folder.path, request.options.python)
        note = PrepareNote(
            command=request.command_line(),
            old_share=done.old_share,
            is_hardened=bool(done.hardening),
            parent_checksum=checksum_of(copy) if copy else None,
        )
        contents = Contents(
            training=counting(training, "Writing", done.pairs),
            removed=self._scratch / "removed",
            dev=self._dev,
            dev_role="dev" if request.dev else "copy",
            old_dev_sets=self._old_dev_sets,
            parent=copy,
            note=note,
            further_files={recipe.settings_file: recipe.settings} if recipe else {},
        )
        folder.write(contents, self._scratch)
        if recipe and recipe.needs_model_dir:
            model_dir.mkdir(exist_ok=True)
        step = after_preparing(done, recipe, model_dir, folder.path, parent)
        return replace(done, next_step=step.advice, next_command=step.command)
