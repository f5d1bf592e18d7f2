"""Takes away the calls that macOS or Windows lacks, in each Python with this folder on its path."""

import mmap
import os
import signal

MISSING = {
    os: """O_TMPFILE fchown chown fork forkpty memfd_create posix_fadvise
        posix_fallocate pread pwrite sched_getaffinity sched_setaffinity statvfs wait4""",
    mmap: "MADV_DONTNEED MADV_HUGEPAGE MADV_RANDOM MADV_SEQUENTIAL MADV_WILLNEED MAP_POPULATE",
    signal: "SIGHUP SIGPIPE SIGALRM pthread_sigmask",
}


class PlainMapping(mmap.mmap):
    @property
    def madvise(self):
        raise AttributeError("madvise")


for module, names in MISSING.items():
    for name in names.split():
        vars(module).pop(name, None)
mmap.mmap = PlainMapping
