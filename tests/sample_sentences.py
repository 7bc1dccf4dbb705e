"""Different Japanese sentences of different lengths."""

import itertools

_SUBJECTS = ["私は", "トムは", "彼女の弟は", "昨日駅で会った背の高い男の人は"]
_ENDINGS = [
    "猫が好きです。",
    "毎朝六時に起きて、公園を走ります。",
    "医者です。",
    "雨が降っていたので、一日中家で本を読んでいた。",
]
SENTENCES = ["".join(parts) for parts in itertools.product(["", "実は、", "たぶん"], _SUBJECTS, _ENDINGS)]
