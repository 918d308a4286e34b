"""From a teacher's name to what training asks of it."""

from ..cape.distilling.teacher import Teacher
from ..senses.encoder import TokenEncoder
from ..senses.sentences import SentenceEncoder

MULTILINGUAL = "multilingual"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def load_teacher(name: str, gpu_id: int | None) -> Teacher:
    name = MULTILINGUAL_ENCODER if name == MULTILINGUAL else name
    encoder = SentenceEncoder(TokenEncoder.load(name, gpu_id=-1 if gpu_id is None else gpu_id))
    return Teacher(name, encoder.encode_cached, encoder.pieces)
