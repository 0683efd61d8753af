from pathlib import Path

import pytest

from leafapp.cli.terminal import reporting
from tests.helpers import python, unseen, write

FAILING = """
from leafapp.cli.terminal import Program

app = Program(pretty_exceptions_enable=False)

@app.command()
def work():
    print("a result")
    {}

app([])
"""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
@pytest.mark.parametrize("words", ["--version", "identify leaf.jpg --model practice --method classic"])
def test_a_full_disk_is_one_line(tmp_path, words):
    write(tmp_path, {"leaf.jpg": unseen("Drawn lance")})
    with open("/dev/full", "w") as full:
        result = python("-m", "leafapp", *words.split(), cwd=tmp_path, stdout=full)
    assert result.returncode == 1
    assert ["disk is full" in line for line in result.stderr.splitlines()] == [True]


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        ("bytes(1 << 60)", "not enough memory"),
        ("import cv2, numpy; cv2.resize(numpy.ones((2, 2)), (1 << 27, 1 << 27), interpolation=0)", "not enough memory"),
        ("{}['key']", "KeyError: 'key'"),
    ],
)
def test_any_failure_is_one_line_and_keeps_the_results_so_far(failure, said):
    result = python("-c", FAILING.format(failure), LEAFAPP_DEBUG=None)
    assert (result.returncode, result.stdout) == (1, "a result\n")
    assert [said in line for line in result.stderr.splitlines()] == [True]


def test_the_traceback_can_be_asked_for():
    assert "Traceback" in python("-c", FAILING.format("1 / 0"), LEAFAPP_DEBUG=1).stderr


def test_a_log_gets_five_lines_of_a_download_even_when_results_stream(capsys):
    with reporting(streaming=True) as progress:
        for done in range(0, 88_000_001, 16_000):
            progress("fetch_backbone", done, 88_000_000)
        progress("reading", 1, 1)
    assert [line.split()[-1] for line in capsys.readouterr().err.splitlines()] == [f"{n}/88" for n in range(0, 89, 22)]
