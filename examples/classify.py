"""Sorts sentences by topic with bags of words and naive Bayes. It needs the `ja` and `sparse` extras.

python examples/classify.py "明日は雪が降るでしょう。"
"""

import sys

import numpy as np

from sokuyaku.features import Vocabulary, splitter

EXAMPLES = {
    "weather": ["今日は雨が降っています。", "明日の天気は晴れです。", "風が強くて、雪も降るそうです。"],
    "food": ["昼にラーメンを食べました。", "この店の寿司はおいしい。", "野菜と肉でカレーを作ります。"],
    "travel": ["京都まで電車で行きます。", "駅で切符を買いました。", "飛行機とホテルを予約した。"],
}

split = splitter("morpheme")
topics = [split("".join(sentences)) for sentences in EXAMPLES.values()]
vocabulary = Vocabulary.learn(topics)
# Adding one keeps a word that a topic has not met from ruling the topic out.
counts = vocabulary.bag_of_words(topics).toarray() + 1
log_chances = np.log(counts / counts.sum(axis=1, keepdims=True))

scores = vocabulary.bag_of_words(map(split, sys.argv[1:])) @ log_chances.T
for best in scores.argmax(axis=1):
    print(list(EXAMPLES)[best])
