"""The keys of stored rows. A byte that UTF-8 never uses ends the question's name."""

# The task table, and then the worker table.
CHECKPOINT, HELD, LEASES, TASKS = b"c", b"h", b"l", b"t"
NAMES, SAMPLES, SEGMENTS = b"n", b"p", b"s"
# The embedded runtime keeps both in a store of this name, with what would otherwise be topics.
EMBEDDED = "embedded"
DECLARATIONS, JOURNAL, LATEST = b"d", b"j", b"k"
TIME_INDEX, EXPIRY = b"i", b"x"
STREAM_CODES = {"signals": b"s", "consensus": b"c", "workers": b"w", "rejected": b"r"}
# No row has this key. Its tombstone is an append that lets a broker roll an idle segment.
HEARTBEAT = b"b"
_END = b"\xff"


def task_prefix(question: str) -> bytes:
    """Return what stands before a task's id in its key."""
    return TASKS + question.encode() + _END


def segment_key(question: str, number: int) -> bytes:
    return SEGMENTS + question.encode() + _END + number.to_bytes(8)


def name_key(question: str, worker: str) -> bytes:
    return NAMES + question.encode() + _END + worker.encode()


def declaration_key(number: int) -> bytes:
    return DECLARATIONS + number.to_bytes(8)


def sample_key(question: str) -> bytes:
    return SAMPLES + question.encode() + _END


def split(key: bytes) -> tuple[str, bytes]:
    """Return the question in a key that has one, and what follows it.

    >>> split(task_prefix("colour") + b"t1")
    ('colour', b't1')
    """
    question, _, rest = key[1:].partition(_END)
    return question.decode(), rest
