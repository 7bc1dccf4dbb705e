"""Cleans and samples the built-in model's corpora: `python mix.py CORPORA MIX [--whole] [--seed N]`.

It writes one pair of aligned files for each kind of text. docs/builtin-model.md gives the layout of CORPORA.
"""

import argparse
import lzma
import random
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

Pair = tuple[str, str]

# How many pairs of each corpus a run on a CPU takes. Dictionaries list common words first, so theirs are the first.
KINDS = {
    "everyday": {"../tatoeba": 230_000},
    "history": {"../kyoto": 18_000},
    "fiction": {"scp": 120_000},
    "talk": {"ami_meetings": 3000, "tufs": 3000, "jec_basic": 6000, "mintaka": 2000, "open_guides": 2000,
             "storybooks": 400, "gnome_help": 1300},
    "general": {"jmmlu": 22_000, "cataclysm": 14_000, "optech": 2000, "tech_books": 3000, "elona": 1000},
    "interfaces": {"ui_apache": 52_000, "ui_mit_bsd": 26_000, "ui_permissive": 16_000, "ui_home_assistant": 14_000,
                   "ui_japanese_first": 8000},
    "manuals": {"mdn": 6000, "python_docs": 1500, "php": 1000, "web_frameworks": 1000, "tensorflow": 600,
                "django_docs": 600, "docker": 300, "keycloak": 400, "kubernetes": 300, "owasp": 400},
    "words": {"dict_edict": 35_000, "dict_en_ja": 25_000, "wiki_titles": 22_000, "cldr_names": 3000,
              "dict_names": 4000},
}  # fmt: skip

_WIDE = re.compile("[０-９Ａ-Ｚａ-ｚ％]+|(?<=[０-９])[，．：](?=[０-９])")
_LATIN_STOPS = re.compile(r"(?<=[^\x00-\x7f])[，．]")
_SPACE_IN_JAPANESE = re.compile(r"(?<=[ぁ-鿿、。]) | (?=[ぁ-鿿、。])")
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
_PLACEHOLDER = re.compile(r"%(?:\d\$|\(\w+\))?[sd@]|[%$#]?\{\{? ?[\w.]* ?\}\}?|[%$]\d\b", re.ASCII)
_COUNT = re.compile(r"^%.*d$|count|num|total|days|hours|minutes|seconds", re.IGNORECASE)
_ACCELERATOR = re.compile(r"\([&_]+\w\)|&+(?=[A-Za-z])")
_CODE = re.compile(r"[{}<>\\|█]|%[A-Za-z(]|\w_\w|\(\)|://")
_IDENTIFIER = re.compile(r"\b(?:SCP|D|PoI|POI|GoI)-\d+(?:-[0-9A-Z]+)*\b", re.ASCII)
# What the fiction is about, as against the language that it is written in.
_HORROR = re.compile(
    r"\b(?:SCP|MTF|O5|D-|site-|Class|anomal|contain(?:ment|ed)|foundation|amnesti|memetic|cognitohaz|redacted|expunged"
    r"|entit(?:y|ies)|instances?|humanoid|subjects?\b|corpse|flesh|viscera|mutilat|dismember|decapitat|tortur"
    r"|damn|hell\b|bitch|bastard|ass(?:hole)?\b|piss|dick\b|cunt|goddam)|fuck|shit|[\[\]]|^\W",
    re.IGNORECASE,
)
_ERA_GLOSS = re.compile(r"[（(]\D{0,4}\d+年[）)]|\D[（(]\d{3,4}[）)]")
_DIGITS = re.compile(r"\d{2,}")


def read(folder: Path) -> Iterator[Pair]:
    with (
        lzma.open(folder / "train.ja.xz", "rt", encoding="utf-8", newline="\n") as japanese,
        lzma.open(folder / "train.en.xz", "rt", encoding="utf-8", newline="\n") as english,
    ):
        yield from ((ja.strip(), en.strip()) for ja, en in zip(japanese, english, strict=True))


def tidy(pair: Pair) -> Pair:
    """One way to write digits, commas and quotes, so that the model does not choose among them by chance."""
    ja = _WIDE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), pair[0])
    ja = _LATIN_STOPS.sub(lambda found: "、" if found[0] == "，" else "。", ja)
    return _SPACE_IN_JAPANESE.sub("", ja), pair[1].translate(_STRAIGHT)


def interface_string(pair: Pair, chance: random.Random) -> Pair | None:
    """Placeholders become what the runtime shows the model: stand-ins, or numbers for counts."""
    ja, en = (_ACCELERATOR.sub("", text) for text in pair)
    found = [_PLACEHOLDER.findall(text) for text in (ja, en)]
    if sorted(found[0]) != sorted(found[1]) or len(set(found[0])) < len(found[0]):
        return None
    shown = {
        name: str(chance.randrange(2, 100)) if _COUNT.search(name) and chance.random() < 0.7 else f"X{number}"
        for number, name in enumerate(chance.choice(found), 1)
    }
    return _PLACEHOLDER.sub(lambda it: shown[it[0]], ja), _PLACEHOLDER.sub(lambda it: shown[it[0]], en)


def fiction(pair: Pair, chance: random.Random, names: list[Pair]) -> Pair | None:
    """An identifier becomes a name from a dictionary, which so gets a sentence to be learnt in."""
    found = [sorted(set(_IDENTIFIER.findall(text))) for text in pair]
    if found[0] != found[1]:
        return None
    shown = {identifier: chance.choice(names) for identifier in found[0]}
    ja = _IDENTIFIER.sub(lambda it: shown[it[0]][0], pair[0])
    en = _IDENTIFIER.sub(lambda it: shown[it[0]][1], pair[1])
    return None if _HORROR.search(en) or "SCP" in ja or len(en) < 12 else (ja, en)


def history(pair: Pair, _: random.Random) -> Pair | None:
    """Without the years that one side gives twice, from which a model learns to invent them."""
    return None if _ERA_GLOSS.search(pair[0]) or "(" in pair[1] or "（" in pair[0] else pair


def is_sound(pair: Pair) -> bool:
    """No code, and no number that the other side has as another."""
    numbers = [set(_DIGITS.findall(text.replace(",", ""))) for text in pair]
    differ = numbers[0] - numbers[1] and numbers[1] - numbers[0] and not re.search("[万億兆]", pair[0])
    return not differ and not any(map(_CODE.search, pair)) and len(pair[1]) <= 300


def written() -> Iterator[Pair]:
    """This project's own pairs, for the kinds of text that no open corpus has."""
    for path in sorted(Path(__file__).with_name("written").glob("*.tsv")):
        for line in path.read_text(encoding="utf-8").splitlines():
            ja, en = line.split("\t")
            yield tidy((ja, en))


def save(pairs: list[Pair], folder: Path, kind: str) -> None:
    for side, language in enumerate(["ja", "en"]):
        with lzma.open(folder / f"{kind}.{language}.xz", "wt", encoding="utf-8", preset=1) as output:
            output.writelines(pair[side] + "\n" for pair in pairs)
    print(f"{kind}: {len(pairs):,} pairs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("mix", type=Path)
    parser.add_argument("--whole", action="store_true", help="keep every sound pair, for a GPU")
    parser.add_argument("--seed", type=int, default=1, help="another seed draws another sample")
    arguments = parser.parse_args()
    chance, root = random.Random(arguments.seed), arguments.corpora / "jaen"
    titles = list(read(root / "wiki_titles"))[:20_000]
    names = [pair for pair in titles if pair[1].istitle() and pair[1].count(" ") < 2 and not re.search(r"\d", pair[1])]
    cleaners: dict[str, Callable[[Pair, random.Random], Pair | None]] = {
        "interfaces": interface_string,
        "fiction": lambda pair, chance: fiction(pair, chance, names),
        "history": history,
    }
    arguments.mix.mkdir(parents=True, exist_ok=True)
    for kind, corpora in KINDS.items():
        kept: list[Pair] = []
        for corpus, wanted in corpora.items():
            pairs = list(read(root / corpus))
            if kind != "words":
                chance.shuffle(pairs)
            limit = len(kept) + (len(pairs) if arguments.whole else wanted)
            for pair in pairs:
                cleaned = cleaners.get(kind, lambda pair, _: pair)(tidy(pair), chance)
                if cleaned and is_sound(cleaned):
                    kept.append(cleaned)
                if len(kept) == limit:
                    break
        save(kept, arguments.mix, kind)
    save(list(written()), arguments.mix, "written")


if __name__ == "__main__":
    main()
