"""The error that a user can act on, and pluralised counts."""


class Refusal(Exception):
    """Work was refused. The message names the cause and what to do next.

    It is printed and logged as it stands, so it never holds a patient's id or a note's words.
    """


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
