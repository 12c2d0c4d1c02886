"""A judge function leaves a real trainer's weights bit for bit as they would have been."""

import random

import numpy as np
import pytest

import fluinad_monitor as fluinad
from tests import unruly_judge
from tests.hugging_face_runs import seq2seq, weights
from tests.toy_task import history


def train(task, folder, *callbacks):
    """Dropout draws on torch's generator, and this collator on Python's and numpy's."""
    trainer = seq2seq(task.folder, folder, 30, eval_steps=10, save_strategy="no")
    collate = trainer.data_collator
    trainer.data_collator = lambda rows: collate(random.sample(rows, np.random.randint(8, 16)))
    for callback in callbacks:
        trainer.add_callback(callback)
    trainer.train()
    return weights(trainer), unruly_judge.global_state()


@pytest.fixture(scope="module")
def plain(task, tmp_path_factory):
    return train(task, tmp_path_factory.mktemp("plain"))


def with_state():
    calls = []
    unruly_judge._model.cache_clear()
    return lambda *texts: calls.append(texts) or unruly_judge.judge(*texts)


@pytest.mark.parametrize(
    "make_judge", [lambda: "tests.unruly_judge:judge", with_state], ids=["named", "closure"]
)
def test_the_weights_are_a_plain_runs(plain, task, profile, tmp_path, make_judge):
    callback = fluinad.HuggingFaceCallback(profile, options=fluinad.FitOptions(judge=make_judge()))
    assert train(task, tmp_path, callback) == plain
    assert [line["findings"]["meaning"] for line in history(tmp_path)] == [40] * 4
