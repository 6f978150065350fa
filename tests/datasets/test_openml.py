import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.datasets import openml as source
from fairexplain.datasets.schema import kind_of

ARFF = """@relation people
@attribute row numeric
@attribute age numeric
@attribute home {own,rent}
@attribute class {good,bad}
@data
1,30,own,good
2,40,?,bad
"""
DESCRIPTION = """<oml:data_set_description xmlns:oml="http://openml.org/openml">
<oml:id>7</oml:id><oml:name>people</oml:name><oml:version>1</oml:version>
<oml:description>Two people</oml:description><oml:format>ARFF</oml:format>
<oml:url>http://127.0.0.1:{port}/people.arff</oml:url>
<oml:default_target_attribute>class</oml:default_target_attribute>
<oml:row_id_attribute>row</oml:row_id_attribute>
</oml:data_set_description>"""
SPARSE = """@relation people
@attribute row numeric
@attribute income numeric
@attribute class {good,bad}
@data
{0 1,1 16777217,2 bad}
{0 2,1 ?}
{}
"""
UNKNOWN = """<oml:error xmlns:oml="http://openml.org/openml">
<oml:code>111</oml:code><oml:message>Unknown dataset</oml:message></oml:error>"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.endswith("/9"):
            self.server.released.wait()
        page = self.server.pages.get(self.path, UNKNOWN)
        self.send_response(412 if "oml:error" in page else 200)
        self.end_headers()
        self.wfile.write(page.encode())


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENML_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    import openml

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.released = threading.Event()
        mock.pages = {
            "/data/7": DESCRIPTION.format(port=mock.server_port),
            "/data/6": UNKNOWN.replace("111", "107"),
            "/people.arff": ARFF,
        }
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(openml.config, "server", f"http://127.0.0.1:{mock.server_port}")
        monkeypatch.setattr(openml.config, "_root_cache_directory", tmp_path)
        yield mock
        mock.released.set()
        mock.shutdown()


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
