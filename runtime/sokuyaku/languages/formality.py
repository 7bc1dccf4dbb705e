"""Tells polite Japanese from plain by its endings, so that a model can be taught either, and held to it."""

from sokuyaku.patterns import deferred

FORMALITIES = {"ja": ("polite", "plain")}

_QUOTED = deferred(r"[「『（(][^「」『』（）()]*[」』）)](?=.*[^\W\d_])")
_POLITE = deferred(
    r"(?:です|でした|でしょう?|ます|ました|ません|ましょう?|ませ|(?:くだ|下)さい|ごめんなさい|おやすみなさい)"
    r"(?:[かがねよわのしな]|けど|けれども?|から|ので|っけ)*(?:[\W_]|$)"
)
_GREETING = r"(?:(?<!\w)(?:はい|いいえ|こんにちは|こんばんは|さようなら)|ようこそ)"
_ANY_REGISTER = deferred(_GREETING + r"\W*$")
_NO_PREDICATE = deferred(_GREETING + "|さん|さま|くん|ちゃん")
_INFLECTED = deferred(r"[ぁ-ん](?:\W|$)")
_STOPPED = deferred(r"[。！？!?]\W*$|[」…]$")
# Without a stop, a clause needs a subject or a sentence's ending to be more than a label.
_CLAUSE = deferred(r"[はが].*[うくぐすつぬぶむるいた]$|.{4}[だよねかのわ]$")


def formality_of(text: str) -> str | None:
    """None for what suits either: a noun, or a label such as ファイルを開く, whose verb is plain in any program."""
    text = _QUOTED.sub("", text)
    if _POLITE.search(text):
        return "polite"
    return "plain" if (_STOPPED.search(text) or _CLAUSE.search(text)) and not _ANY_REGISTER.search(text) else None


def breaks_formality(text: str, asked: str) -> bool:
    """Text with no verb breaks none: adding です to こんにちは、トム！ would change what it says."""
    return formality_of(text) not in (None, asked) and bool(_INFLECTED.search(_NO_PREDICATE.sub("", text)))
