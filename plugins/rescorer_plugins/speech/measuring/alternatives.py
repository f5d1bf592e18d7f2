"""NIST's notation, in which `{ colour / color }` is a choice, `@` no word and `(uh)` optional."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from rescorer.errors import RescorerError, quote

_MARK = re.compile(r"[{}/]|(?<![^\s{}/])(?:@|\([^\s(){}]+\))(?![^\s{}/])")
_CHOICE = re.compile(r"[{}]|(?<!\S)\([^\s(){}]+\)(?!\S)")


class State(NamedTuple):
    """A step in a network, which is a list of states that begins with an empty one."""

    unit: str
    """A word or a character. It is empty in a branch with no word, and in a join."""
    previous: int
    is_optional: bool = False
    is_join: bool = False
    """Whether two branches meet here: they end at `previous`, and at the state before this one."""


class _Choice(NamedTuple):
    """A pair of braces that is being read."""

    place: int
    """Where it opens in the text."""
    start: int
    end: int | None = None
    """The state at which the branches so far end."""


def has_choices(text: str) -> bool:
    return bool(_CHOICE.search(text))


def network_of(text: str, units: Callable[[str], Iterable[str]], where: str) -> list[State]:
    """Parse a text. `units` normalises and splits each run of words between its marks."""
    states, last, read = [State("", 0)], 0, 0
    choices: list[_Choice] = []

    def add(state: State) -> None:
        nonlocal last
        states.append(state)
        last = len(states) - 1

    def add_words(words: str, is_optional: bool = False) -> None:
        for unit in units(words) if words.strip() else ():
            add(State(unit, last, is_optional))

    def unmatched(place: int) -> RescorerError:
        return RescorerError(
            f"{where}: the brace at {quote(text[place : place + 30])} has no partner. Write "
            "alternatives as { colour / color }."
        )

    for mark in _MARK.finditer(text):
        if mark[0] in "/@" and not choices:
            continue
        add_words(text[read : mark.start()])
        read = mark.end()
        if mark[0].startswith("("):
            add_words(mark[0][1:-1], is_optional=True)
        elif mark[0] == "{":
            choices.append(_Choice(mark.start(), last))
        elif mark[0] in "/}":
            if not choices:
                raise unmatched(mark.start())
            choice = choices.pop()
            if last == choice.start:
                add(State("", last))
            if choice.end is not None:
                add(State("", choice.end, is_join=True))
            if mark[0] == "/":
                choices.append(choice._replace(end=last))
                last = choice.start
    if choices:
        raise unmatched(choices[-1].place)
    add_words(text[read:])
    return states
