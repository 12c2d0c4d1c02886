"""A task into English and Chinese: the toy sentences, with a word for each word."""

import random

from tests.toy_task import read, write

_HAN = "我们他你是在有个这那的了和要去看说想吃喝家学校朋友今天明年"
_HAN += "时候工作老师孩子问题东西喜欢知道觉得开始已经没"


def chinese(line):
    words = ("".join(random.Random(word).sample(_HAN, 2)) for word in line.split()[:-1])
    return "".join(words) + "。"


class TwoLanguages:
    """Odd lines are Chinese. With `spaced`, each character is a token, as Sockeye needs."""

    def __init__(self, task, folder, *, tags, spaced=False):
        self._files = []
        for part, (source, target) in enumerate(
            ((task.train_src, task.train_trg), (task.dev_src, task.dev_trg))
        ):
            sources, targets = read(source), read(target)
            targets[1::2] = (" ".join(chinese(t)) if spaced else chinese(t) for t in targets[1::2])
            if tags:
                sources = [f"<2{('en', 'zh')[n % 2]}> {line}" for n, line in enumerate(sources)]
            self._files += [
                write(folder / f"{part}.src", sources),
                write(folder / f"{part}.trg", targets),
            ]
        self.sources, self.references = sources, targets

    def files(self, domain=None):
        return self._files
