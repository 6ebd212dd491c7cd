import os
from queue import Empty

import pytest
from kombu import Connection

from diabetesapp import home


@pytest.fixture
def queue(tmp_path, monkeypatch):
    monkeypatch.setattr(home, "BROKER", tmp_path / "broker")
    with Connection(transport="diabetesapp.broker:Transport") as connection, connection.SimpleQueue("one") as queue:
        yield queue


def test_a_queue_keeps_only_its_latest_nudge_and_gives_it_once(queue):
    for number in range(3):
        queue.put(number)
    assert queue.get_nowait().payload == 2
    with pytest.raises(Empty):
        queue.get_nowait()


def test_a_file_that_nobody_has_written_lately_is_left_unread_until_the_next_nudge(queue):
    queue.put("old")
    os.utime(home.BROKER, (0, 0))
    with pytest.raises(Empty):
        queue.get_nowait()
    queue.put("new")
    assert queue.get_nowait().payload == "new"


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"nonsense" * 1000)])
def test_nudges_flow_again_once_the_file_is_lost(queue, harm):
    queue.put("lost")
    harm(home.BROKER)
    with pytest.raises(Empty):
        queue.get_nowait()
    queue.put("found")
    assert (queue.get_nowait().payload, home.BROKER.stat().st_mode & 0o077) == ("found", 0)
