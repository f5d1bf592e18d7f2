"""The program `rescorer-ispell`, for editors that take a program's name and no arguments."""

from typing import NoReturn

from rescorer.__main__ import main


def ispell() -> NoReturn:
    main("ispell")
