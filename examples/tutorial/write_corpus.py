"""Writes a toy English-Japanese corpus into the current folder: train.en, train.ja, dev.en and dev.ja."""

import itertools
import random
from pathlib import Path

PEOPLE = {"doctor": "医者", "teacher": "先生", "student": "学生", "child": "子供", "farmer": "農家", "singer": "歌手"}
TIMES = {"today": "今日", "yesterday": "昨日", "last week": "先週", "last night": "昨夜", "this morning": "今朝"}
PLACES = {"park": "公園", "station": "駅", "garden": "庭", "kitchen": "台所", "library": "図書館"}
DEEDS = {
    ("ate", "食べた"): {"bread": "パン", "rice": "ご飯", "fish": "魚", "meat": "肉"},
    ("drank", "飲んだ"): {"tea": "お茶", "milk": "牛乳", "water": "水", "coffee": "コーヒー"},
    ("read", "読んだ"): {"books": "本", "letters": "手紙", "poems": "詩", "novels": "小説"},
}

pairs = [
    (
        f"the {who[0]} {verb[0]} {what[0]} in the {where[0]} {when[0]}",
        f"{who[1]}は{when[1]}{where[1]}で{what[1]}を{verb[1]}",
    )
    for verb, things in DEEDS.items()
    for who, when, where, what in itertools.product(PEOPLE.items(), TIMES.items(), PLACES.items(), things.items())
]
random.Random(0).shuffle(pairs)
for name, part in ("dev", pairs[:100]), ("train", pairs[100:]):
    for side, language in enumerate(["en", "ja"]):
        Path(f"{name}.{language}").write_text("".join(pair[side] + "\n" for pair in part), encoding="utf-8")
