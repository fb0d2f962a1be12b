import pytest

from moodloop.pipeline import learn, read_with_model
from moodloop.store.config import load_config
from support.transcripts import write_transcript


@pytest.fixture
def session(box, home):
    """Writes a transcript, and learns from it with no model."""

    def write(name, *exchanges, **options):
        options = {"cwd": box.project} | options
        transcript = write_transcript(box.root / "history" / f"{name}.jsonl", exchanges, **options)
        learn(home, load_config(home), [transcript.path], lambda done, total: None)
        return transcript

    return write


@pytest.fixture
def run(home):
    """One round with the model, as at the end of a session. Returns its problems and what is left as one text."""

    def once(**options):
        result = read_with_model(home, load_config(home), **options)
        return "\n".join([*result.problems, result.left]).strip()

    return once
