import atexit
import gc

# Imports make many objects and no garbage. Searching them, and again at exit, takes a fifth of a
# short command's time.
gc.set_threshold(1_000_000)
atexit.register(gc.freeze)

from .cli import app  # noqa: E402

app(prog_name="python -m spacy_cape")
