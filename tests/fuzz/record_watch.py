"""Records a job's events as a seed for the targets in watch.c. It stands between the job and the monitor:

collcheck watch --verify -- python3 tests/fuzz/record_watch.py SEED mpirun -np 2 ./app
"""

import contextlib
import itertools
import os
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from typing import BinaryIO

VARIABLE = "OMPI_COLLCHECK_WATCH"
PREAMBLE_BYTES = 8
FRAME = struct.Struct("II")
PROCESS_SHIFT = 24
SITE, SITE_BYTES = 1, 16


def answer(monitor: socket.socket, process: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := monitor.recv(4096):
            process.sendall(data)


def relay(process: socket.socket, number: int, seed: BinaryIO) -> None:
    with process, process.makefile("rb") as events, socket.socket(socket.AF_UNIX) as monitor:
        monitor.connect(os.environ[VARIABLE])
        threading.Thread(target=answer, args=(monitor, process), daemon=True).start()
        monitor.sendall(events.read(PREAMBLE_BYTES))
        while len(head := events.read(FRAME.size)) == FRAME.size:
            kind, length = FRAME.unpack(head)
            body = events.read(length)
            # A seed names no file of this machine.
            kept = body[:SITE_BYTES] + b"app" if kind == SITE else body
            seed.write(FRAME.pack(kind | number << PROCESS_SHIFT, len(kept)) + kept)
            monitor.sendall(head + body)
        monitor.shutdown(socket.SHUT_RDWR)


def admit(listener: socket.socket, seed: BinaryIO, relays: list[threading.Thread]) -> None:
    for number in itertools.count():
        thread = threading.Thread(target=relay, args=(listener.accept()[0], number, seed))
        thread.start()
        relays.append(thread)


def main() -> int:
    relays: list[threading.Thread] = []
    with tempfile.TemporaryDirectory() as folder, open(sys.argv[1], "wb", buffering=0) as seed:
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(f"{folder}/relay")
        listener.listen()
        threading.Thread(target=admit, args=(listener, seed, relays), daemon=True).start()
        status = subprocess.call(sys.argv[2:], env={**os.environ, VARIABLE: f"{folder}/relay"})
        for thread in relays:
            thread.join()
    return status


if __name__ == "__main__":
    sys.exit(main())
