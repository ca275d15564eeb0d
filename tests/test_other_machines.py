"""Locked files, memory caps and proxies, by stand-ins."""

import os
import socketserver
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from texture_app.errors import UserError
from texture_app.storage import atomic_write

STORED = Path(__file__).parent / "stored/1"


def test_a_file_that_is_open_in_excel_keeps_its_content_and_the_work_is_kept(tmp_path, monkeypatch):
    table, replace = tmp_path / "names.xlsx", Path.replace
    table.write_text("old")

    def as_on_windows(source, target):
        if target == table:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(UserError, match="open in another") as told, atomic_write(table) as scratch:
        scratch.write_text("new")
    (kept,) = set(tmp_path.iterdir()) - {table}
    assert (table.read_text(), kept.read_text(), kept.suffix) == ("old", "new", ".xlsx")
    assert kept.name in str(told.value) and "space" not in str(told.value)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this cap")
def test_a_memory_cap_too_low_for_torch_is_one_line():
    capped = "import resource, runpy; resource.setrlimit(resource.RLIMIT_AS, (4 * 10**8,) * 2); "
    command = [sys.executable, "-c", capped + "runpy.run_module('texture_app')", "classify"]
    done = subprocess.run(
        [*command, STORED / "nft.model", STORED / "scans"],
        capture_output=True,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        timeout=120,
    )
    assert done.returncode == 1
    assert done.stderr.startswith("texture-app: Out of memory") and done.stderr.count("\n") == 1


class ProxyAndHub(socketserver.StreamRequestHandler):
    """Speaks as an HTTP or a SOCKS 5 proxy, and then answers for the hub itself."""

    def handle(self):
        if self.rfile.peek(1)[:1] == b"\5":
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            self.rfile.read(self.rfile.read(5)[4] + 2)
            self.wfile.write(b"\5\0\0\1" + bytes(6))
        request = self.rfile.readline()
        while self.rfile.readline().strip():
            pass
        head = f"Content-Length: 7\r\nETag: 0\r\nX-Repo-Commit: {'a' * 40}\r\nConnection: close"
        self.wfile.write(f"HTTP/1.1 200 OK\r\n{head}\r\n\r\n".encode())
        self.wfile.write(b"weights" if request.startswith(b"GET") else b"")


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks"])
def test_weights_download_through_a_proxy(scheme, other_hub, monkeypatch):
    import huggingface_hub

    from texture_app.features.weights import find_weights

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    other_hub("http://hub.invalid")
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), ProxyAndHub) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("all_proxy", f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
        huggingface_hub.close_session()
        try:
            assert find_weights("resnet18.a1_in1k").read_bytes() == b"weights"
        finally:
            huggingface_hub.close_session()
            proxy.shutdown()
