import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
UNKNOWN = """<oml:error xmlns:oml="http://openml.org/openml">
<oml:code>111</oml:code><oml:message>Unknown dataset</oml:message></oml:error>"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.endswith("/9"):
            self.server.released.wait()
        pages = {"/data/7": DESCRIPTION.format(port=self.server.server_port), "/people.arff": ARFF}
        self.send_response(200 if self.path in pages else 412)
        self.end_headers()
        self.wfile.write(pages.get(self.path, UNKNOWN).encode())


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENML_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    import openml

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.released = threading.Event()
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


@pytest.mark.parametrize(
    ("identifier", "message"),
    [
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
