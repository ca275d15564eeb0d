import os

import pytest
from pydantic import TypeAdapter

from texture_app import cache
from texture_app.cache import Cache


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_HOME", str(tmp_path))


def test_a_key_is_its_named_values_and_the_version(monkeypatch):
    kept = Cache("things", 10**6)
    kept.put(b"oak", image="a", side=1)
    assert kept.get(side=1, image="a") == b"oak"
    assert kept.get(image="a", side=2) is None
    monkeypatch.setattr(cache, "VERSION", cache.VERSION + 1)
    assert kept.get(image="a", side=1) is None


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-1], lambda b: bytes(4), lambda b: b.replace(b"1", b"2")]
)
def test_a_damaged_entry_is_computed_again(damage):
    kept, form = Cache("things", 10**6), TypeAdapter(list[int])
    assert kept.remembered(form, lambda: [1], n=1) == kept.remembered(form, list, n=1) == [1]
    kept.path(n=1).write_bytes(damage(kept.path(n=1).read_bytes()))
    assert kept.remembered(form, lambda: [3], n=1) == [3]


def test_the_least_recently_used_go_but_none_that_this_job_used():
    earlier = Cache("things", 3500)
    for n in range(3):
        earlier.put(bytes(1000), n=n)
        os.utime(earlier.path(n=n), (n, n))
    job = Cache("things", 3500)
    assert job.get(n=0)
    job.put(bytes(1000), n=3)
    assert [n for n in range(4) if job.get(n=n)] == [0, 2, 3]
    job.put(bytes(1000), n=4)
    assert [n for n in range(5) if job.get(n=n)] == [0, 2, 3]


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "cache").write_text("in the way")
    assert Cache("things", 10**6).remembered(TypeAdapter(int), lambda: 7, n=1) == 7
