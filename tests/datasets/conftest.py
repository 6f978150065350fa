import pytest

import fairexplain as fx


@pytest.fixture
def read(tmp_path):
    """Load bytes or text as a file, whose name says nothing of its format."""

    def read(content, **review):
        path = tmp_path / "people.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return fx.load(path, review=review)

    return read
