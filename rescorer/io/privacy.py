"""Keeps the files that hold a user's words, such as caches, from the machine's other users."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def make_private_folder(folder: Path) -> None:
    """Make a folder that only its owner can use. A failure is reported by whoever writes to it."""
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    close_to_others(folder)


def make_private_file(path: Path) -> None:
    """Create an empty file that only its owner can read, unless the file exists."""
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)


def close_to_others(folder: Path) -> None:
    """Deny other users access to a folder, unless it is theirs, or is shared as /tmp is."""
    with suppress(OSError, AttributeError):  # Windows has no such owners and modes.
        mode, owner = (status := folder.stat()).st_mode, status.st_uid
        is_ours = stat.S_ISDIR(mode) and owner == os.geteuid() and not mode & stat.S_ISVTX
        if is_ours and mode & 0o077:
            folder.chmod(mode & 0o700)
