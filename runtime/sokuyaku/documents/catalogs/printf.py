"""Format strings. An entry's flags say what kind it has, by gettext's names."""

import re
from collections import Counter
from collections.abc import Set
from itertools import count

from sokuyaku.protect.syntax import PRINTF_CONVERSION

_DIRECTIVE = re.compile(rf"%%|%(?:\d+\$|\([^()]+\))? ?(?:{PRINTF_CONVERSION}|[-+#0\d.]*<PRI\w+>)|%")
_PERCENT_SIGNS = "%%", "%"
_NUMBERABLE = {"c-format", "objc-format", "php-format", "perl-format"}
_PRINTF = _NUMBERABLE | {"python-format", "javascript-format", "java-printf-format"}
_BRACES = "python-brace-format"


def flags_of(text: str) -> frozenset[str]:
    """For formats that have no flags. A text with a directive is taken to be a format string."""
    directives = [found for found in _DIRECTIVE.findall(text) if found not in _PERCENT_SIGNS and " " not in found]
    if not directives:
        return frozenset()
    return frozenset({"objc-format"} if any(found.endswith("@") for found in directives) else {"c-format"})


def numbered(source: str, flags: Set[str]) -> str:
    """With numbers on its placeholders where the format has them, so that they may change places."""
    if _BRACES in flags:
        numbers = count()
        return re.sub(r"\{\{|(\{)(?=[}:!])", lambda found: f"{{{next(numbers)}" if found[1] else found[0], source)
    directives = [found for found in _DIRECTIVE.findall(source) if found not in _PERCENT_SIGNS]
    if not flags & _NUMBERABLE or len(directives) < 2 or re.search(r"[$*<]", "".join(directives)):
        return source
    written = (f"%{number}${directive[1:]}" for number, directive in enumerate(directives, 1))
    return _DIRECTIVE.sub(lambda found: found[0] if found[0] in _PERCENT_SIGNS else next(written), source)


def finished(source: str, translation: str, flags: Set[str]) -> str | None:
    """With stray percent signs escaped, and without numbers that it did not need. None if it lost a directive."""
    sent = numbered(source, flags)
    if flags & _PRINTF and _DIRECTIVE.findall(source).count("%") and translation.count("%") == sent.count("%"):
        flags = flags - _PRINTF  # its own lone sign shows that it is no format string after all
    if flags & _PRINTF:
        own = _directives(sent)
        translation = _DIRECTIVE.sub(lambda found: "%" * (found[0] not in (*own, "%%")) + found[0], translation)
        if _directives(translation) != own:
            return None
    number = re.compile(r"(?<=\{)\d+" if _BRACES in flags else r"(?<=%)\d+\$")
    in_order = number.findall(translation) == number.findall(sent)
    return number.sub("", translation) if in_order and sent != source else translation


def _directives(text: str) -> Counter[str]:
    return Counter(found for found in _DIRECTIVE.findall(text) if found != "%%")
