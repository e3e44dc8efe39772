"""The demos, the compatibility programs and the benchmarks, run as a user runs them."""
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]


def run(path, *args):
    done = subprocess.run([sys.executable, ROOT / path, *args], capture_output=True, text=True,
                          timeout=200)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_stencil_matches_the_exact_solution():
    assert "The largest error is" in run("demos/python/stencil.py", "--size=96", "--steps=20")


def test_the_image_pipeline_finds_what_numpy_finds(tmp_path):
    random = np.random.default_rng(0)
    photos = [random.integers(0, 256, (9 + number, 14, 3), np.uint8) for number in range(5)]
    for number, photo in enumerate(photos):
        Image.fromarray(photo).save(tmp_path / f"{number}.png")
    run("demos/python/images.py", tmp_path, tmp_path / "out")
    for number, photo in enumerate(photos):
        grey = np.pad(photo @ [0.299, 0.587, 0.114], 1, "edge")
        expected = np.hypot(grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1])
        found = Image.open(tmp_path / "out" / f"{number}.png.edges.png")
        np.testing.assert_allclose(found, expected.clip(0, 255), atol=0.51)


def test_the_service_answers_several_clients_and_stops_on_ctrl_c():
    with subprocess.Popen([sys.executable, ROOT / "demos/python/service.py"], text=True,
                          stdout=subprocess.PIPE) as service:
        try:
            port = int(service.stdout.readline().split()[-1])
            clients = [socket.create_connection(("127.0.0.1", port), 60) for _ in range(3)]
            for client, lines in zip(clients, [b"100000\n", b"ten\n10\n", b"0\n1000\n"]):
                client.sendall(lines)
                client.shutdown(socket.SHUT_WR)
            answers = []
            for client in clients:
                with client, client.makefile() as replies:
                    answers.append(replies.read())
            assert answers == ["9592\n", "send a whole number up to 100000000\n4\n", "0\n168\n"]
            service.send_signal(signal.SIGINT)
            assert service.wait(60) == 0
        finally:
            service.kill()


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("compat").glob("*.py")),
                         ids=lambda path: path.stem)
def test_a_program_written_for_an_earlier_release_still_works(path):
    assert run(path).endswith("ok\n")


def test_the_benchmarks_applications_match_numpy():
    assert run("bench/python/beside_c.py", "--quick", "--devices=cpu").count(": ok\n") == 10
