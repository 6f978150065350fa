import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.datasets import openml as source
from fairexplain.datasets.schema import kind_of
from tests.openml_mock import openml_mock

SPARSE = """@relation people
@attribute row numeric
@attribute income numeric
@attribute class {good,bad}
@data
{0 1,1 16777217,2 bad}
{0 2,1 ?}
{}
"""


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENML_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    import openml

    with openml_mock() as mock:
        monkeypatch.setattr(openml.config, "server", mock.url)
        monkeypatch.setattr(openml.config, "_root_cache_directory", tmp_path)
        monkeypatch.setattr(openml.config, "retry_policy", "robot")
        monkeypatch.setattr(openml.config, "connection_n_retries", 7)
        yield mock
        assert (openml.config.retry_policy, openml.config.connection_n_retries) == ("robot", 7)


def test_a_dataset_arrives_typed_and_is_then_read_offline(server):
    data = fx.load("openml:7", favorable="good")
    assert (data.name, data.target, list(data.frame)) == (
        "people",
        "class",
        ["age", "home", "class"],
    )
    assert data.frame["age"].to_numpy()[0] - data.frame["age"].to_numpy()[1] == -10
    assert kind_of(data.frame["home"]) == "nominal"
    assert "'row'" in data.notes[0]
    server.shutdown()
    server.server_close()
    assert fx.load("openml:7").frame.equals(data.frame)
    with pytest.raises(fx.FairexplainError, match="offline"):
        fx.load("openml:8")


def describe_with(server, old, new):
    server.pages["/data/7"] = server.pages["/data/7"].replace(old, new)


def test_a_sparse_dataset_keeps_its_zeros_labels_and_last_row(server):
    describe_with(server, ">ARFF<", ">Sparse_ARFF<")
    server.pages["/people.arff"] = SPARSE
    expected = {
        "income": [16777217, None, 0],
        "class": pd.Categorical(["bad", "good", "good"], ["good", "bad"]),
    }
    pd.testing.assert_frame_equal(fx.load("openml:7").frame, pd.DataFrame(expected))


def test_several_targets_are_named_for_the_user_to_choose(server):
    describe_with(server, ">class<", ">home,class<")
    data = fx.load("openml:7")
    assert data.target is None
    assert "several targets: 'home', 'class'" in data.notes[1]


def test_a_cached_file_that_was_cut_short_is_fetched_again(server, monkeypatch):
    from openml import _api_calls

    whole = pd.DataFrame({"age": [30, 40], "class": ["good", "bad"]}).to_parquet()
    deliveries = [whole, whole[:-20]]
    monkeypatch.setattr(
        _api_calls,
        "_download_minio_file",
        lambda source, destination: destination.write_bytes(deliveries.pop()),
    )
    address = f"http://127.0.0.1:{server.server_port}/data/7.pq"
    describe_with(server, "<oml:url>", f"<oml:parquet_url>{address}</oml:parquet_url><oml:url>")
    assert fx.load("openml:7").frame["age"].tolist() == [30, 40]


@pytest.mark.parametrize(
    ("identifier", "message"),
    [
        ("6", "too busy to answer. Try again later"),
        ("8", "Unknown dataset"),
        ("9", "did not answer"),
        ("../7", "is a number"),
        ("", "is a number"),
    ],
)
def test_a_failure_names_its_cause(server, monkeypatch, identifier, message):
    if identifier == "9":
        monkeypatch.setattr(source, "ANSWER_SECONDS", 0.1)
    with pytest.raises(fx.FairexplainError, match=message):
        fx.load(f"openml:{identifier}")
