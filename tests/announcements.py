"""Lets a server take any free port and say which, so that no other process can take it first."""

import re

from tests.waiting import wait_for


def logged(process, log, pattern):
    """The pattern's group, once it is in the process's log. A first start compiles the kernel."""

    def found():
        said = log.read_text(errors="replace")
        assert process.poll() is None, said
        return re.search(pattern, said)

    return wait_for(found, 180, pattern)[1]
