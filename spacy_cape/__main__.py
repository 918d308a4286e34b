import atexit
import gc
import os

# Imports make many objects and no garbage. Searching them, and again at exit, takes a fifth of a
# short command's time.
gc.set_threshold(1_000_000)
atexit.register(gc.freeze)
# After each product, OpenBLAS's threads would spin for a tenth of a second on cores that ours need.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")

from .cli import app  # noqa: E402

app(prog_name="python -m spacy_cape")
