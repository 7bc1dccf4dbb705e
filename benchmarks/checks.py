"""How often the checks flag people's translations, and how many planted faults they catch.

    python benchmarks/checks.py NTREX_FOLDER

The folder has ntrex.en, ntrex.de and so on. The checks are tuned on the first half of the lines, and this reports on
the second. It exits with 1 if a target is missed.
"""

import random
import re
import statistics
import sys
from collections import Counter
from pathlib import Path

import click
from babel import Locale

from sokuyaku import check
from sokuyaku.io.files import read_text

MOST_ON_AVERAGE, MOST_IN_ANY, LEAST_CAUGHT = 1.0, 2.0, 97.0
NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")


def with_digit_changed(source, translation, language, chance):
    if digits := [found.start() for found in re.finditer("[0-9]", translation)]:
        at = chance.choice(digits)
        other = chance.choice([digit for digit in "123456789" if digit != translation[at]])
        return source, translation[:at] + other + translation[at + 1 :]


def with_sign_added(source, translation, language, chance):
    """Before a number that starts a word and follows no other, where a hyphen can only be a minus."""
    starts = [found.start() for found in NUMBER.finditer(translation)]
    if free := [at for at in starts if not re.search(r"\d.{0,5}$|[A-Za-z/–-]$", translation[:at])]:
        at = chance.choice(free)
        return source, f"{translation[:at]}-{translation[at:]}"


def with_scale_changed(source, translation, language, chance):
    patterns = Locale(language).compact_decimal_formats["long"]["other"]
    words = [patterns[str(10**power)].pattern.strip("0 \xa0").removeprefix("de ") for power in (6, 9, 12)]
    words = list(dict.fromkeys(words))
    if found := re.search(rf"\d\s?(?:de )?({'|'.join(sorted(words, key=len, reverse=True))})", translation):
        other = chance.choice([word for word in words if word != found[1]])
        return source, translation[: found.start(1)] + other + translation[found.end(1) :]


def with_placeholder_dropped(source, translation, language, chance):
    if chance.random() < 0.1:
        placeholder = chance.choice(["%s", "%1$d", "{name}", "{{user}}", "%(n)s", "${x}", ":name", "%name%", "<b>"])
        at = chance.choice([0, *(found.end() for found in re.finditer(" ", source))])
        return f"{source[:at]}{placeholder} {source[at:]}", translation


PLANTS = with_digit_changed, with_sign_added, with_scale_changed, with_placeholder_dropped


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.option("--first-half", is_flag=True, help="Use the lines that are for tuning, and show the alarms and misses.")
def main(folder, first_half):
    texts = {path.suffix[1:]: read_text(path).splitlines() for path in sorted(folder.glob("ntrex.*"))}
    middle = len(texts["en"]) // 2
    texts = {code: lines[:middle] if first_half else lines[middle:] for code, lines in texts.items()}
    chance, rates, codes, planted, caught = random.Random(0), {}, Counter(), Counter(), Counter()
    for pair in [pair for code in texts if code != "en" for pair in (("en", code), (code, "en"))]:
        languages, alarms = dict(zip(("source", "target"), pair, strict=True)), 0
        for source, translation in zip(*map(texts.get, pair), strict=True):
            if warnings := check(source, translation, **languages):
                alarms += 1
                codes.update({found.code for found in warnings})
                if first_half:
                    print("alarm", pair, warnings[0].code, warnings[0].message, source, translation, sep="\t")
                continue  # a fault planted here would be caught for nothing
            for plant in PLANTS:
                if faulty := plant(source, translation, pair[1], chance):
                    planted[plant.__name__] += 1
                    caught[plant.__name__] += (is_caught := bool(check(*faulty, **languages)))
                    if first_half and not is_caught:
                        print("miss", pair, plant.__name__, *faulty, sep="\t")
        rates[pair] = 100 * alarms / len(texts["en"])
    print(", ".join(f"{'-'.join(pair)} {rate:.1f}" for pair, rate in rates.items()))
    average, worst, share = statistics.mean(rates.values()), max(rates.values()), 100 * caught.total() / planted.total()
    print(f"Alarms: {average:.2f}% on average, {worst:.2f}% at most. By code: {dict(codes.most_common())}")
    for name, count in planted.items():
        print(f"Caught {name}: {100 * caught[name] / count:.1f}% of {count:,}")
    print(f"Caught in all: {share:.1f}%")
    sys.exit(average > MOST_ON_AVERAGE or worst > MOST_IN_ANY or share < LEAST_CAUGHT)


if __name__ == "__main__":
    main()
