"""A stand-in for OpenML's server, on loopback. It has dataset 7, is busy for 6, and hangs on 9."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
        page = self.server.pages.get(self.path, UNKNOWN)
        self.send_response(412 if "oml:error" in page else 200)
        self.end_headers()
        self.wfile.write(page.encode())


@contextmanager
def openml_mock():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.released, mock.url = threading.Event(), f"http://127.0.0.1:{mock.server_port}"
        mock.pages = {
            "/data/7": DESCRIPTION.format(port=mock.server_port),
            "/data/6": UNKNOWN.replace("111", "107"),
            "/people.arff": ARFF,
        }
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        yield mock
        mock.released.set()
        mock.shutdown()
