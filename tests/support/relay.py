"""A loopback TCP relay that can cut chosen connections or hold all traffic, and can be as slow as a distant link."""

import collections
import contextlib
import math
import queue
import socket
import threading
import time


class Relay:
    """All connections share `bits_per_second` in each direction."""

    def __init__(self, target, round_trip=0, bits_per_second=math.inf):
        self.target, self.delay, self.seconds_per_byte = target, round_trip / 2, 8 / bits_per_second
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.connections = []  # In the order dialled, so the control connection is first.
        self.carried = bytearray()  # The first megabyte or so.
        self.bytes_from = collections.Counter()  # By socket.
        self.busy_until, self.lock = [0, 0], threading.Lock()
        self.flowing = threading.Event()
        self.flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.flowing.set()
        self.cut([[self.listener], *self.connections])
        for ends in [[self.listener], *self.connections]:
            for end in ends:
                end.close()

    @staticmethod
    def cut(connections):
        for ends in connections:
            for end in ends:
                with contextlib.suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                caller = self.listener.accept()[0]
                try:
                    ends = caller, socket.create_connection(self.target)
                except OSError:
                    caller.close()
                    continue
                self.connections.append(ends)
                for direction, end in enumerate(ends):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    in_flight = queue.Queue(maxsize=256)
                    threading.Thread(target=self._take, args=(end, direction, in_flight), daemon=True).start()
                    threading.Thread(target=self._deliver, args=(in_flight, ends, 1 - direction), daemon=True).start()

    def _take(self, source, direction, in_flight):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if len(self.carried) < 1 << 20:
                    self.carried += data
                with self.lock:
                    self.bytes_from[source] += len(data)
                    sent = max(self.busy_until[direction], time.monotonic()) + len(data) * self.seconds_per_byte
                    self.busy_until[direction] = sent
                in_flight.put((sent + self.delay, data))
                self._sleep_until(sent - 0.02)  # A router's queue.
        in_flight.put(None)

    def _deliver(self, in_flight, ends, sink):
        for due, data in iter(in_flight.get, None):
            self._sleep_until(due)
            self.flowing.wait()
            try:
                ends[sink].sendall(data)
            except OSError:
                self.cut([ends])
        self.flowing.wait()
        self.cut([ends])

    @staticmethod
    def _sleep_until(moment):
        if (left := moment - time.monotonic()) > 0:
            time.sleep(left)
