"""How Word, PowerPoint and Excel each spell a paragraph of runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sokuyaku.markup.passages import Role


@dataclass(frozen=True)
class Dialect:
    """Elements go by their names without the namespace."""

    space: str
    settings: frozenset[str]  # which come first, and stay
    endings: frozenset[str] = frozenset()  # which come last, and stay
    dropped: frozenset[str] = frozenset()  # which a translation has no use for
    containers: frozenset[str] = frozenset()  # of runs
    characters: Mapping[str, str] = field(default_factory=dict)
    roles: Mapping[str, Role] = field(default_factory=dict)  # any other element is a place
    unseen: frozenset[str] = frozenset()  # settings over which runs are parted, though a reader sees no difference


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


WORD = Dialect(
    "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}",
    settings=_names("pPr rPr sdtPr sdtEndPr smartTagPr customXmlPr"),
    dropped=_names("proofErr"),
    containers=_names("hyperlink ins moveTo smartTag customXml sdt dir bdo"),
    characters={"noBreakHyphen": "-", "softHyphen": ""},
    roles={
        **dict.fromkeys(["tab", "ptab", "br", "cr"], Role.BREAK),
        **dict.fromkeys(["drawing", "pict", "object", "sym", "AlternateContent"], Role.ORNAMENT),
        **dict.fromkeys(["fldSimple", "oMath", "oMathPara", "pgNum"], Role.WORD),
    },
    unseen=_names("lang noProof"),
)
DRAWING = Dialect(
    "{http://schemas.openxmlformats.org/drawingml/2006/main}",
    settings=_names("pPr rPr"),
    endings=_names("endParaRPr"),
    roles={"br": Role.BREAK, "fld": Role.WORD, "m": Role.WORD, "AlternateContent": Role.WORD},
    unseen=_names("lang altLang dirty err noProof smtClean smtId"),
)
SHEET = Dialect(
    "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}",
    settings=_names("rPr"),
    endings=_names("phoneticPr"),
    dropped=_names("rPh"),
)
