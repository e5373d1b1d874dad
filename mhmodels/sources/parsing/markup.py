"""Notes saved as HTML or RTF, reduced to their words."""

import re

import inscriptis
import polars as pl
from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.model.config import ParserConfig
from striprtf.striprtf import rtf_to_text

_RTF = r"{\rtf"
# Only a closing tag or a break marks HTML, since plain notes hold things like `BP <90` and `<name>`.
_HTML = r"(?i)</(?:html|body|p|div|span|font|b|i|u|em|strong|a|li|ul|ol|td|table|pre|h[1-6])>|<(?:br ?/?|p|html)>"
_ATTRIBUTE = r"""\s++(?:[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]*+)|nowrap|checked|selected|disabled|noshade)"""
_TAG = re.compile(
    rf"<(?:/[a-z][\w:]*+\s*+>|(?P<name>[a-z][\w:]*+)(?P<rest>(?:{_ATTRIBUTE})*+\s*+/?)>|!doctype|!\[|\?xml)?",
    re.IGNORECASE,
)
_OFTEN_UNCLOSED = re.compile(r"html|head|body|br|hr|p|li|t[drh]|tbody|img|meta|div|span|font|b|i|u", re.IGNORECASE)
_RTF_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_AS_A_BROWSER_SHOWS_IT = ParserConfig(css=CSS_PROFILES["strict"])


def plain_notes(notes: pl.Series) -> pl.Series:
    """Strip notes' HTML or RTF. A note is null if its markup cannot be read, and an empty string if it has no words."""
    marked = (notes.str.starts_with(_RTF) | notes.str.contains(_HTML)).arg_true()
    if marked.len():
        notes = notes.clone().scatter(marked, pl.Series(map(_words, notes.gather(marked)), dtype=pl.String))
    return notes.str.replace_all(r"\r\n?", "\n") if notes.str.contains("\r", literal=True).any() else notes


def _only_tags_as_markup(note: str) -> str:
    """Escape each `<` that opens no tag. Editors add breaks to what was typed, and leave `<four hours` as it is."""
    closed, last_comment = set(re.findall(r"</([\w:]+)", note.lower())), note.rfind("-->")

    def kept(found: re.Match[str]) -> str:
        name = found["name"]
        if found[0].lower() in ("</html>", "</body>"):  # what follows them would be dropped
            return "<br>"
        if name:
            is_tag = found["rest"].strip() or name.lower() in closed or _OFTEN_UNCLOSED.fullmatch(name)
        else:
            is_tag = found[0] != "<" or (note.startswith("<!--", found.start()) and found.start() < last_comment)
        return found[0] if is_tag else "&lt;" + found[0][1:]

    return _TAG.sub(kept, note)


def _one_group(note: str) -> str:
    """Drop each brace that would end the document, since reading stops there and text may follow."""
    depth = 0

    def kept(found: re.Match[str]) -> str:
        nonlocal depth
        if found[0] == "}" and depth == 1:
            return ""
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        return found[0]

    return _RTF_BRACE.sub(kept, note) + "}"


def _words(note: str) -> str | None:
    try:
        if note.startswith(_RTF):
            text: str = rtf_to_text(_one_group(note), errors="replace")
        else:
            text = inscriptis.get_text(_only_tags_as_markup(note), _AS_A_BROWSER_SHOWS_IT)
    except Exception:  # broken markup can raise anything, and its message can quote the note
        return None
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # RTF writes emoji as surrogate pairs
    lines = (line.strip() for line in text.replace("\0", "").replace("\xa0", " ").splitlines())
    return "\n".join(filter(None, lines))
