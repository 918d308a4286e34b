"""`embed`."""

from pathlib import Path
from typing import Annotated, BinaryIO

from typer import Argument, Option

from ..._util.files import digest_of
from ..._util.outputs import output_file
from ..._util.progress import log
from ..._util.resources import Sharding
from ..._util.workers import Workers
from ...errors import CapeError, warn_ignored
from ...readers.records import Reading
from ...writers.text import json_line
from ..application import command
from ..options import Dim, Input, Model
from ..records import SHARD_CHARS, each_shard
from ..safety import check_outputs

_SHARD_NUMBERS = 4_000_000  # in a shard's vectors


@command("Apply")
def embed(
    source: Input,
    out: Annotated[Path, Argument(help="The .npy file to write.")],
    model: Model = "default",
    dim: Dim = None,
    normalize: Annotated[bool, Option("--normalize", help="Give rows unit length.")] = False,
    *,
    running: Sharding,
    reading: Reading,
) -> None:
    """Write one vector for each record, in order. OUT.json and OUT.ids.jsonl say what they are."""
    import numpy as np

    from ...api.doc_vectors import DocVectors

    if out.suffix != ".npy":
        raise CapeError(f"{out} must end in .npy, since it will be a NumPy file.")
    about_path, ids_path = Path(f"{out}.json"), Path(f"{out}.ids.jsonl")
    check_outputs(files=[out, about_path, ids_path], inputs=[source], models=[model])
    job = DocVectors.of(model, dim, normalize)
    workers = Workers.alone(running)
    if job.runs_a_transformer:
        warn_ignored(["threads"] if workers.threads else [], "PyTorch spreads the encoder's work")
        workers = Workers(1, workers.scheduler)
    rows = 0

    def write_header() -> None:  # NumPy pads it, so that the number of rows can grow in place.
        header = {"descr": "<f4", "fortran_order": False, "shape": (rows, job.model.dim)}
        np.lib.format.write_array_header_1_0(file, header)

    with (
        output_file(about_path) as about,
        output_file(ids_path) as ids,
        output_file(out) as file,
    ):
        write_header()
        smallest = SHARD_CHARS * job.model.dim // _SHARD_NUMBERS
        for records, vectors in each_shard("Embedding", job, source, reading, workers, smallest):
            file.write(vectors.astype("<f4", copy=False).data)
            ids.writelines(json_line(r.place if r.id is None else r.id) for r in records)
            rows += len(records)
        file.seek(0)
        write_header()
        facts = {"fingerprint": job.model.fingerprint, "model": model, "normalized": normalize}
        # Three names cannot change in one step, so the last says which two it belongs with.
        facts |= {"sha256": _digest(file), "ids_sha256": _digest(ids)}
        about.write(json_line({**facts, "rows": rows, "width": job.model.dim}))
        about.flush()  # A full disk must show before the vectors take their name.
    log.info("Wrote %d vectors of width %d to %s.", rows, job.model.dim, out)


def _digest(draft: BinaryIO) -> str:
    draft.flush()
    return digest_of(Path(draft.name))
