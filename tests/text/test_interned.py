from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

import fluinad_monitor as fluinad
from fluinad_monitor.text import interned
from fluinad_monitor.text.interned import Vocabulary

batch = st.lists(st.lists(st.text("ab-", min_size=1, max_size=4), max_size=5), max_size=4)


def pieces(word):
    return word.replace("-", " ").split()


@given(st.lists(batch, max_size=4))
def test_batches_that_share_a_vocabulary_keep_their_own_words_and_answers(batches):
    vocabulary, earlier = Vocabulary(), []
    for sentences in batches:
        earlier.append((sentences, vocabulary.intern(sentences)))
        for words, numbered in earlier:
            assert numbered.lists() == words
            assert numbered.each(len, int).tolist() == [len(w) for row in words for w in row]
            assert numbered.split(pieces).lists() == [pieces(" ".join(row)) for row in words]


def test_scores_do_not_depend_on_what_a_profile_has_seen(profile, task, monkeypatch):
    outputs = [task.output(wrong=20, start=start) for start in range(0, 100, 20)]
    outputs = [[f"{line} new{n}" for line in lines] for n, lines in enumerate(outputs)]

    def segments(own, lines):
        return fluinad.Scorer(own, task.references, sources=task.sources).score(lines).segments

    fresh = [segments(fluinad.Profile.load(profile.path), lines) for lines in outputs]
    monkeypatch.setattr(interned, "_WORDS_TO_REMEMBER", 100)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(segments, [profile] * len(outputs), outputs)) == fresh
