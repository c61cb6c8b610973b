import pytest

from botplan.search.readers import read_documents


@pytest.fixture
def read(tmp_path):
    """Save content under a name and read it. Warnings gather in `read.warnings`."""

    def read(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents(path, read.warnings.append))

    read.warnings = []
    return read
