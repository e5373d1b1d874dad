"""The words that negate what follows them. Stored models depend on these, so a change needs retraining."""

NEGATIONS = frozenset(
    ("no", "not", "nil", "never", "none", "nor", "neither", "without", "cannot", "deny", "denies", "denied", "denying")
)
CONTRACTED_NEGATION = r"n['’]t"  # noqa: RUF001
