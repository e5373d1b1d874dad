"""Notes saved as HTML or RTF, reduced to their words."""

import inscriptis
import polars as pl
from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.model.config import ParserConfig
from striprtf.striprtf import rtf_to_text

_RTF = r"{\rtf"
# Only a closing tag or a break marks HTML, since plain notes hold things like `BP <90` and `<name>`.
_HTML = r"(?i)</(?:html|body|p|div|span|font|b|i|u|em|strong|a|li|ul|ol|td|table|pre|h[1-6])>|<(?:br ?/?|p|html)>"
_AS_A_BROWSER_SHOWS_IT = ParserConfig(css=CSS_PROFILES["strict"])


def plain_notes(notes: pl.Series) -> pl.Series:
    """Strip notes' HTML or RTF. A note is null if its markup cannot be read, and an empty string if it has no words."""
    marked = (notes.str.starts_with(_RTF) | notes.str.contains(_HTML)).arg_true()
    if marked.len():
        notes = notes.clone().scatter(marked, pl.Series(map(_words, notes.gather(marked)), dtype=pl.String))
    return notes.str.replace_all(r"\r\n?", "\n") if notes.str.contains("\r", literal=True).any() else notes


def _words(note: str) -> str | None:
    try:
        if note.startswith(_RTF):
            text: str = rtf_to_text(note, errors="replace")
        else:
            text = inscriptis.get_text(note, _AS_A_BROWSER_SHOWS_IT)
    except Exception:  # broken markup can raise anything, and its message can quote the note
        return None
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # RTF writes emoji as surrogate pairs
    lines = (line.strip() for line in text.replace("\0", "").replace("\xa0", " ").splitlines())
    return "\n".join(filter(None, lines))
