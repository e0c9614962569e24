"""How a server ends."""

import faulthandler
import signal

_PATIENCE = 25.0  # within the 30 s that Kubernetes allows
_STANDARD_ERROR = 2


def interrupt_on_sigterm() -> None:
    """As Ctrl-C does. If closing then hangs, the process prints where and exits with status 1."""

    def interrupt(*_: object) -> None:
        faulthandler.dump_traceback_later(_PATIENCE, exit=True, file=_STANDARD_ERROR)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
