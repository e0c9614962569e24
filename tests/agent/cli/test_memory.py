import platform
import subprocess
import sys

import pytest

PROGRAM = """
import ctypes, threading
from sms_agent.cli.memory import share_one_heap

share_one_heap()
together = threading.Barrier(4)
threads = [threading.Thread(target=lambda: (bytes(10_000), together.wait())) for _ in range(4)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
ctypes.CDLL(None).malloc_stats()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the heaps are glibc's")
def test_threads_share_one_heap():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    assert done.stderr.count("Arena") == 1
