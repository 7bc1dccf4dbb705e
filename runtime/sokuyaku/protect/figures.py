"""Digits that are set apart from their neighbours, as in 10⁶ or H<sub>2</sub>O. Read plainly, they would join them."""

_NUMBER = r"\d++(?:[.,]\d++){0,5}+"
_FORMULA = r"(?:[A-Z][a-z]?){1,12}+"
SMALL_DIGITS = "[⁰¹²³⁴-⁻₀-₋]"
# In a passage's outline, where each tag is one of these two characters.
OPENS, CLOSES = "\x0e", "\x0f"
TAGGED_DIGITS = "(?:{})".format("|".join(f"{OPENS * depth}[-−+]?{_NUMBER}{CLOSES * depth}" for depth in (1, 2, 3)))


def figure(set_apart: str) -> str:
    """A pattern for such digits with the number, unit, variable or formula that they belong to."""
    base = f"(?:{_NUMBER})?(?:{_FORMULA}|[kcm]?m|ft|[a-z])|{_NUMBER}"
    return (
        rf"(?<![A-Za-z\d])(?:(?:(?:{base}|{set_apart})(?:{set_apart}){{1,20}}+){{1,20}}+"
        rf"(?:(?:{_NUMBER}|{_FORMULA})(?![a-z]))?|{set_apart}{_NUMBER})"
    )
