"""Times an audit through S3's protocol on loopback, with a delay on every request, against one from disk.

    python benches/s3.py target/release/tamis LOG [AUDIT OPTION...]

LOG is a file or a folder. The server does only what an audit asks for and checks no signature, so
that it leaves the processors to tamis, as a distant store would.
"""

import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape

DELAY_SECONDS = 0.05
PAGE = 1000


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, log: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        files = sorted(path for path in log.rglob("*") if path.is_file()) if log.is_dir() else [log]
        self.objects = {path.relative_to(log.parent).as_posix(): path for path in files}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_GET(self) -> None:
        time.sleep(DELAY_SECONDS)
        url = urlsplit(self.path)
        if url.query:
            self.send_page(int(parse_qs(url.query).get("continuation-token", ["0"])[0]))
        else:
            self.send_range(self.server.objects[unquote(url.path).removeprefix("/bucket/")])

    def send_page(self, start: int) -> None:
        objects = list(self.server.objects.items())
        page = "".join(
            f"<Contents><Key>{escape(key)}</Key><Size>{path.stat().st_size}</Size>"
            "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
            for key, path in objects[start : start + PAGE]
        )
        if start + PAGE < len(objects):
            page += f"<NextContinuationToken>{start + PAGE}</NextContinuationToken>"
        body = f"<ListBucketResult>{page}</ListBucketResult>".encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def send_range(self, path: Path) -> None:
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        self.send_response(206)
        self.send_header("Content-Length", str(last + 1 - first))
        self.send_header("Content-Range", f"bytes {first}-{last}/{path.stat().st_size}")
        self.send_header("ETag", '"0"')
        self.end_headers()
        with path.open("rb") as file:
            self.connection.sendfile(file, first, last + 1 - first)

    def log_message(self, format: str, *args: object) -> None:
        pass


def main(tamis: str, log: str, *options: str) -> None:
    server = Server(Path(log).resolve())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_EC2_METADATA_DISABLED": "true",
    }

    def audit(location: str) -> tuple[float, int, int]:
        start = time.perf_counter()
        output = subprocess.check_output([tamis, "audit", location, *options, "--format", "json"], env=environment)
        seconds, report = time.perf_counter() - start, json.loads(output)
        return seconds, report["responses"], report["accepted"]

    disk, s3 = (min(audit(location) for _ in range(3)) for location in (log, "s3://bucket"))
    if disk[1:] != s3[1:]:
        sys.exit(f"the counts differ: {disk[1:]} from disk, {s3[1:]} from S3")
    print(f"{disk[1]:,} responses: {disk[0]:.2f} s from disk, {s3[0]:.2f} s from S3, {s3[0] / disk[0]:.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
