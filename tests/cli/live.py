"""Programs that run while a test feeds them."""

import json
import os
import select
import subprocess
import time

import pytest
import zmq

PATIENCE = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Running:
    def __init__(self, command, folder, **options):
        self.process = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options
        )
        self.unread = b""
        self.output = self.errors = None

    def line(self):
        while b"\n" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0]
            more = os.read(self.process.stdout.fileno(), 1 << 16)
            assert more, self.process.stderr.read()
            self.unread += more
        line, self.unread = self.unread.split(b"\n", 1)
        return line.decode()

    def record(self):
        return json.loads(self.line())

    def is_silent(self, seconds=0.4):
        return not self.unread and not select.select([self.process.stdout], [], [], seconds)[0]

    def end(self, status=0):
        output, errors = self.process.communicate(timeout=PATIENCE)
        self.output, self.errors = (self.unread + output).decode(), errors.decode()
        assert self.process.returncode == status, self.errors
        return self

    def records(self):
        return [json.loads(line) for line in self.output.splitlines()]


class Detector:
    """A PUSH socket on loopback."""

    def __init__(self):
        self.address = "tcp://127.0.0.1:*"
        self.start()

    def start(self):
        self.context = zmq.Context()
        self.socket = self.context.socket(zmq.PUSH)
        self.socket.sndtimeo = 1000 * PATIENCE
        self.socket.sndhwm = 8
        self.socket.bind(self.address)
        self.address = self.socket.last_endpoint.decode()

    def stop(self):
        self.context.destroy(linger=0)

    def send(self, *messages):
        for parts in messages:
            self.socket.send_multipart(parts, copy=False)


@pytest.fixture
def launch(braggart):
    """Starts a command, and makes sure that it does not outlive the test."""
    started = []

    def start(command, **options):
        started.append(Running([str(word) for word in command], braggart.folder, **options))
        return started[-1]

    yield start
    for running in started:
        running.process.kill()
        running.process.wait()


@pytest.fixture
def detector():
    sender = Detector()
    yield sender
    sender.stop()


@pytest.fixture
def listen(braggart, launch, detector):
    return lambda *words: launch(braggart.command("find", detector.address, *words))
