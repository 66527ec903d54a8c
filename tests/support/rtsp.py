"""A small RTSP camera on loopback: H.264 over RTP, interleaved in the TCP connection (RFC 2326 and 6184)."""

import re
import socketserver
import struct
import threading
import time
from contextlib import suppress
from fractions import Fraction

import av

SDP = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=test\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
    "a=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\na=control:video\r\n"
)


class RtspCamera(socketserver.ThreadingTCPServer):
    """Serves `draw(number)` at 30 frames a second; use it in a `with`. Set `fault` to "unplugged" or "frozen"."""

    daemon_threads = True

    def __init__(self, draw):
        super().__init__(("127.0.0.1", 0), _Session)
        self.draw = draw
        self.url = f"rtsp://127.0.0.1:{self.server_address[1]}/orchard"
        self.fault = None
        self.sent_at = []  # for each frame's number, by time.monotonic

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.fault = "unplugged"
        self.shutdown()
        self.server_close()


class _Session(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            while self.server.fault != "unplugged" and (line := self.rfile.readline().decode()):
                headers = b"".join(iter(lambda: self.rfile.readline().strip(b"\r\n"), b"")).decode()
                method, number = line.split()[0], re.search(r"CSeq: (\d+)", headers)[1]
                more = {
                    "DESCRIBE": f"Content-Type: application/sdp\r\nContent-Length: {len(SDP)}\r\n\r\n{SDP}",
                    "SETUP": "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n\r\n",
                }.get(method, "\r\n")
                self.wfile.write(f"RTSP/1.0 200 OK\r\nCSeq: {number}\r\nSession: 1\r\n{more}".encode())
                if method == "PLAY":
                    return self.play()

    def play(self):
        encoder = av.CodecContext.create("libx264", "w")
        encoder.height, encoder.width = self.server.draw(0).shape[:2]
        encoder.pix_fmt, encoder.time_base, encoder.framerate = "yuv420p", Fraction(1, 30), 30
        encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "g": "30", "threads": "1"}
        began, count, self.sequence = time.monotonic(), 0, 0
        while self.server.fault != "unplugged":
            count += 1
            time.sleep(max(0, began + count / 30 - time.monotonic()))
            if not self.server.fault:
                frame = av.VideoFrame.from_ndarray(self.server.draw(len(self.server.sent_at)), format="rgb24")
                frame.pts = count
                self.server.sent_at.append(time.monotonic())
                for packet in encoder.encode(frame):
                    self.send(bytes(packet), count * 3000)

    def send(self, picture, clock):
        payloads = []
        for unit in filter(None, re.split(b"\0\0\0?\1", picture)):
            if len(unit) <= 1400:
                payloads.append(unit)
                continue
            for start in range(1, len(unit), 1400):
                flags = (start == 1) << 7 | (start + 1400 >= len(unit)) << 6
                payloads.append(bytes([unit[0] & 0xE0 | 28, flags | unit[0] & 0x1F]) + unit[start : start + 1400])
        for place, payload in enumerate(payloads, 1):
            self.sequence = (self.sequence + 1) & 0xFFFF
            header = struct.pack(">BBHII", 0x80, 96 | (place == len(payloads)) << 7, self.sequence, clock, 1)
            self.wfile.write(struct.pack(">cBH", b"$", 0, len(header) + len(payload)) + header + payload)
