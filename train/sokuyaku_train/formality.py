"""Tells polite Japanese from plain by its endings, so that a model can be taught to write either on request."""

import regex

FORMALITIES = {"ja": ("polite", "plain")}

_QUOTED = regex.compile(r"[「『（(][^「」『』（）()]*[」』）)](?=.*\p{L})")
_POLITE = regex.compile(
    r"(?:です|でした|でしょう?|ます|ました|ません|ましょう?|ませ|(?:くだ|下)さい|ごめんなさい|おやすみなさい)"
    r"(?:[かがねよわのしな]|けど|けれども?|から|ので|っけ)*(?:[^\p{L}\p{N}]|$)"
)
_PREDICATE = regex.compile(
    r"(?:[うくぐすつぬぶむるいただ]|[てでろよねかなのわぞぜさ]|じゃん|でしょ|けど|から|かしら|\p{Han}[えけげせめれ](?=[!！]))"
    r"(?P<stop>[^\p{L}\p{N}]*)$"
)
_NOMINAL = regex.compile(r"(?:ありがとう|おはよう|おめでとう|さようなら|もの|はい|について|として)[^\p{L}\p{N}]*$")
_STATEMENT = regex.compile(r"[はが]|[だよねかのわ]$")


def formality_of(text: str) -> str | None:
    """None for what suits either: a noun, or a label such as ファイルを開く, whose verb is plain in any program."""
    text = _QUOTED.sub("", text)
    if _POLITE.search(text):
        return "polite"
    ending = _PREDICATE.search(text)
    if not ending or _NOMINAL.search(text):
        return None
    is_sentence = regex.search("[。！？!?]", ending["stop"]) or (len(text) > 5 and _STATEMENT.search(text))
    return "plain" if is_sentence else None
