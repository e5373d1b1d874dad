"""A seeded, simulated mental-health trust that writes extracts in the contract's form."""

from mhmodels.simulate.generate import DEFAULT_AS_OF, NoteMode, simulate
from mhmodels.simulate.trust import FileFormat, Trust

__all__ = ["DEFAULT_AS_OF", "FileFormat", "NoteMode", "Trust", "simulate"]
