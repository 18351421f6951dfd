"""A reverse proxy in front of the service, which a test can pause, stop, or have answer with an error status."""

import http.client
import re
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# A page that is opened under /status-502/ works, except that its jobs are answered with that status.
STATUS_PREFIX_PATTERN = re.compile(r"^/status-(?P<status>\d{3})(?=/)")
ERROR_PAGE = b"<html><body><h1>Proxy error</h1></body></html>"
SHUTDOWN_POLL_INTERVAL_S = 0.01


class _ProxyHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._forward_request(body=None)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.job_gate.wait()
        if match := STATUS_PREFIX_PATTERN.match(self.path):
            self._send_reply(int(match["status"]), [("Content-Type", "text/html")], ERROR_PAGE)
        else:
            self._forward_request(body)

    def log_message(self, *_):
        pass

    def _forward_request(self, body):
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.upstream_port)) as connection:
            connection.request(self.command, STATUS_PREFIX_PATTERN.sub("", self.path), body, dict(self.headers))
            response = connection.getresponse()
            self._send_reply(response.status, response.getheaders(), response.read())

    def _send_reply(self, status, headers, body):
        with suppress(ConnectionError):  # the page cancelled its request
            self.send_response_only(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)


class Proxy(ThreadingHTTPServer):
    """Serves from the moment it is created, until `stop_serving`."""

    request_queue_size = 64  # the page loads its modules in parallel

    def __init__(self, upstream_port):
        super().__init__(("127.0.0.1", 0), _ProxyHandler)
        self.upstream_port = upstream_port
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.job_gate = threading.Event()
        self.job_gate.set()
        threading.Thread(target=self.serve_forever, args=(SHUTDOWN_POLL_INTERVAL_S,)).start()

    @contextmanager
    def pause_jobs(self):
        """Hold every POST request until the block ends."""
        self.job_gate.clear()
        try:
            yield
        finally:
            self.job_gate.set()

    def stop_serving(self):
        self.shutdown()
        self.server_close()
