"""How much text rnnviz accepts. docs/text.md states the same figures."""

from rnnviz.errors import RnnvizError

MEGABYTE = 1 << 20
MAX_CORPUS_BYTES = 256 * MEGABYTE  # after unpacking; a folder's files count together
MAX_FOLDER_FILES = 100_000
MAX_JSON_DEPTH = 64
MAX_VECTOR_LENGTH = 10_000
MAX_INSPECTED_TOKENS = 1200
MIN_CORPUS_TOKENS = 20
MIN_VOCABULARY = 3  # unknown, boundary and one real token
MAX_LAG = 10_000


def check_size(name: str, size: int) -> None:
    if size > MAX_CORPUS_BYTES:
        raise RnnvizError(
            "“{name}” holds more than the limit of {limit} MB of text. Use a part of it.",
            name=name,
            limit=MAX_CORPUS_BYTES // MEGABYTE,
        )


def require_short(text: str = "", tokens: int = 0) -> None:
    """Refuses a text that is too long to inspect, by its characters or by its count of tokens."""
    if len(text) > 100 * MAX_INSPECTED_TOKENS or tokens > MAX_INSPECTED_TOKENS:
        raise RnnvizError(
            "That text is too long to inspect. The limit is {limit:,} tokens.",
            limit=MAX_INSPECTED_TOKENS,
        )
