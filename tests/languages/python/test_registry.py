"""The HTTP look-up, on a server in this process."""

from __future__ import annotations

import os
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

from contracts import DecodeError, Registry, SchemaId
from contracts.order.v1 import OrderEnvelope

FOUND, ID = (200, b'{"schema": "\\"long\\""}'), SchemaId("id", 1)


class LookUp(unittest.TestCase):
    def serve(self, *answers: tuple[int, bytes], pause: float = 0, length: int | None = None) -> str:
        """The last answer is repeated. `pause` follows each byte, and `length` is what each answer claims."""
        requests: list[tuple[str, str | None]] = []
        self.requests = requests

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                status, body = answers[min(len(requests), len(answers) - 1)]
                requests.append((self.path, self.headers["Authorization"]))
                self.send_response_only(status)
                self.send_header("Location", "/elsewhere")
                if length:
                    self.send_header("Content-Length", str(length))
                self.end_headers()
                with suppress(OSError):
                    for part in [bytes([byte]) for byte in body] if pause else [body]:
                        self.wfile.write(part)
                        time.sleep(pause)

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def refusal(self, registry: Registry) -> str:
        with self.assertRaises(DecodeError) as raised:
            registry(ID, None)
        self.assertEqual(raised.exception.kind, "unavailable")
        self.assertNotIn("s3cret", repr(raised.exception))
        return str(raised.exception)

    def test_threads_share_one_request_with_the_token_and_the_context(self) -> None:
        registry = Registry(self.serve(FOUND, pause=0.001) + "/api/", token="s3cret", context="staging")
        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(set(pool.map(registry, [ID] * 8, [None] * 8)), {'"long"'})
        self.assertEqual(self.requests, [("/api/schemas/ids/1?subject=:.staging:", "Bearer s3cret")])

    def test_a_passing_fault_is_tried_again_with_the_login_of_the_url(self) -> None:
        self.assertEqual(Registry(self.serve((503, b""), FOUND).replace("//", "//a:b%2F@"))(ID, None), '"long"')
        self.assertEqual([login for _, login in self.requests], ["Basic YTpiLw=="] * 2)

    def test_a_reply_that_is_cut_short_is_tried_again(self) -> None:
        url = self.serve((200, FOUND[1][:5]), FOUND, length=len(FOUND[1]))
        self.assertEqual(Registry(url)(ID, None), '"long"')

    def test_a_redirect_is_not_followed_and_the_servers_words_are_not_shown(self) -> None:
        self.assertIn("redirects", self.refusal(Registry(self.serve((302, b"s3cret")), token="s3cret")))
        self.assertEqual(len(self.requests), 1)

    def test_a_wrong_path_is_not_an_unknown_id(self) -> None:
        self.assertIn("check the URL", self.refusal(Registry(self.serve((404, b"{}")))))

    def test_a_reply_has_limits(self) -> None:
        self.assertIn("16 MB", self.refusal(Registry(self.serve((200, b" " * (17 << 20))))))
        slow = self.serve((200, b" " * 1000), pause=0.01)
        self.assertIn("timed out", self.refusal(Registry(slow, timeout=0.1, retries=0)))

    def test_an_unknown_id_is_asked_for_again_later(self) -> None:
        registry = Registry(self.serve((404, b'{"error_code": 40403}'), FOUND))
        self.assertEqual([registry(ID, None), registry(ID, None)], [None, None])
        with mock.patch("time.monotonic", return_value=time.monotonic() + 6):
            self.assertEqual(registry(ID, None), '"long"')

    def test_a_fingerprint_is_searched_for_from_the_newest_version(self) -> None:
        url = self.serve((200, b"[1, 3, 2]"), (200, b'{"schema": "syntax = 3;"}'), FOUND)
        self.assertEqual(Registry(url)(SchemaId("fingerprint", 0xD054E14493F41DB7), "a/b"), '"long"')
        paths = [f"/subjects/a%2Fb/versions{number}" for number in ["", "/3", "/2"]]
        self.assertEqual([path for path, _ in self.requests], paths)

    def test_bad_settings_are_named_and_not_quoted(self) -> None:
        url = self.serve(FOUND)
        for name, value, cause in [
            ("URL", url.replace("//", "//a:s3cret/x@"), "percent-encode"),
            ("URL", url.removeprefix("http://"), "http://"),
            ("TOKEN", "s3cret\nx", "HTTP forbids"),
            ("CA", "s3cret", "PEM"),
        ]:
            settings = {"EVENTPACT_REGISTRY_URL": url, f"EVENTPACT_REGISTRY_{name}": value}
            with mock.patch.dict(os.environ, settings), self.assertRaisesRegex(DecodeError, cause) as raised:
                OrderEnvelope.decode(b"\0\0\0\0\1")
            self.assertNotIn("s3cret", repr(raised.exception))
        self.assertEqual(self.requests, [])
