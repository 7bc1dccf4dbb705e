"""Stand-ins: short made-up words that a model copies, in place of text that it must not touch."""


def stand_in(number: int) -> str:
    return f"X{number}"
