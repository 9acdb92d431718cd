import subprocess
import sys

SCRIPT = """
from concurrent.futures import ThreadPoolExecutor
from svmbench.solvers.threads import blas_threads, usable_blas_threads

def limited():
    with blas_threads(3):
        return usable_blas_threads()

before = usable_blas_threads()
print(limited(), ThreadPoolExecutor().submit(limited).result(), usable_blas_threads() == before)
"""


def test_the_limit_on_blas_holds_in_whichever_thread_fits():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split() == ["3", "3", "True"]
