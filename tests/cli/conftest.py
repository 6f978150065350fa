import pytest

from fairexplain.cli import main


@pytest.fixture
def run(capsys):
    """Run a command, require its exit code, and return all that it printed."""

    def run(*words, code=0):
        with pytest.raises(SystemExit) as ended:
            main([str(word) for word in words])
        output = capsys.readouterr()
        assert ended.value.code == code, output.err
        return output.out + output.err

    return run
