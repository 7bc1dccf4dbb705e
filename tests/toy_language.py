"""A made-up language pair that a tiny model can learn in seconds: number words, in reverse order."""

import random

ENGLISH = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
JAPANESE = ["ゼロ", "いち", "に", "さん", "よん", "ご", "ろく", "なな", "はち", "きゅう"]


def pairs(count, seed, longest=6, shortest=1):
    """(English, Japanese) sentences."""
    generator = random.Random(seed)
    numbers = [generator.choices(range(10), k=generator.randint(shortest, longest)) for _ in range(count)]
    return [(" ".join(ENGLISH[n] for n in row), " ".join(JAPANESE[n] for n in reversed(row))) for row in numbers]


def write_recipe(folder, count=2000, epochs=1, training="", model="", data="", vocabulary=""):
    english, japanese = zip(*pairs(count, seed=0, longest=4), strict=True)
    (folder / "train.en").write_text("\n".join(english) + "\n", encoding="utf-8")
    (folder / "train.ja").write_text("\n".join(japanese) + "\n", encoding="utf-8")
    (folder / "recipe.toml").write_text(
        f"""
[data]
source = "en"
target = "ja"
train = ["train.en", "train.ja"]
{data}
[vocabulary]
size = 500
{vocabulary}
[model]
width = 64
heads = 4
feed_forward = 64
encoder_layers = 1
decoder_layers = 1
{model}
[training]
epochs = {epochs}
batch_tokens = 600
learning_rate = 0.01
warmup_steps = 10
{training}
"""
    )
    return folder / "recipe.toml"
