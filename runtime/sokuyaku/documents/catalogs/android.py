"""Android's string resources: strings, arrays and plurals."""

import re
from functools import partial

from sokuyaku.documents import xml
from sokuyaku.documents.catalogs.inline import Inline
from sokuyaku.documents.catalogs.keyed import KeyedSheet, Slot, is_plural
from sokuyaku.documents.catalogs.printf import flags_of
from sokuyaku.errors import UnsupportedError
from sokuyaku.protect.plain_text import has_prose

_READ = re.compile(r'\\u([\da-fA-F]{4})|\\(.)|(")|(\s+)', re.DOTALL | re.ASCII)
_WRITTEN = str.maketrans({"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\t": "\\t"})


class Android(KeyedSheet):
    def read(self) -> None:
        tree = xml.Tree(self.text)
        if tree.root.name != "resources":
            raise UnsupportedError("The only XML that is supported is Android's string resources, and XLIFF as .xlf.")
        self.comments, self.settings = tree.comments, tree.declaring_utf8()
        for node in tree.root.children:
            key = " ".join(filter(None, [node.get("name"), node.get("product")]))
            is_prose = node.get("translatable") != "false" and node.name in ("string", "string-array", "plurals")
            items = [child for child in node.children if child.name == "item"]
            if is_prose and node.name == "plurals" and is_plural(item.get("quantity") for item in items):
                forms = {item.get("quantity"): self._slot(item) for item in items}
                self.add_plural(f"{key} (plural)", node.start, forms, flags_of(forms["other"].text))
            elif node.name.endswith("array"):
                for index, item in enumerate(items):
                    self._add(f"{key}[{index}]", item, is_prose)
            else:
                self._add(
                    key if node.name == "string" else f"{node.name} {key}", node, is_prose and node.name == "string"
                )

    def _add(self, key: str, node: xml.Node, is_prose: bool) -> None:
        if node.inner[0] == node.end:  # <string name="a"/>
            return
        slot, is_reference = self._slot(node), self.text[slice(*node.inner)].lstrip().startswith(("@", "?"))
        flags = frozenset[str]() if node.get("formatted") == "false" else flags_of(slot.text)
        self.add_value(key, node.start, slot, is_prose and not is_reference, flags)

    def _slot(self, node: xml.Node) -> Slot:
        # What <xliff:g> holds is not translated. A placeholder there stays in view, since it may be a count.
        inline = Inline(self.text, lambda child: child.name == "g" and has_prose(self.text[slice(*child.inner)]))
        name = node.attributes["quantity"].span(2) if "quantity" in node.attributes else (0, 1)
        text = _unescaped(inline.read(node))
        return Slot(node.inner, text, partial(_written, inline), (node.start, node.end), (name[0] + 1, name[1] - 1))


def _unescaped(written: str) -> str:
    """As aapt reads it: outside double quotes, any white space is one space."""
    is_quoted = False

    def meaning(found: re.Match[str]) -> str:
        nonlocal is_quoted
        code, escaped, quote, space = found.groups()
        is_quoted ^= bool(quote)
        if space:
            return space if is_quoted else " "
        return chr(int(code, 16)) if code else {"n": "\n", "t": "\t"}.get(escaped, escaped or "")

    return _READ.sub(meaning, written.strip(" \t\r\n")).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _written(inline: Inline, message: str) -> str:
    written = inline.write(message, lambda text: re.sub("(?<= ) ", r"\\u0020", xml.escape(text.translate(_WRITTEN))))
    return re.sub("^ | $", r"\\u0020", re.sub("^[@?]", r"\\\g<0>", written))
