"""The caches as stores of bytes."""

import hashlib
import os
import pickle
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuda.core import ObjectCode
from cuda.core._compiler.cache import entry_format
from cuda.core.utils import FileStreamProgramCache, InMemoryProgramCache
from support.programs import SCALE_PARAMETERS, compiled, types_of
from support.seeded import seeded

# What the first release wrote for the key "sample". Never change it: users have such entries.
ENTRY_VERSION_1 = (
    b"CUDAPROG"
    + bytes.fromhex("01000000 45000000 0c000000")
    + bytes.fromhex("eab8af38949301336e6bb78fdc9116c3c06e5b246b6b857ba727f1551d1b2c54")
    + b'{"parameter_lists": {"_Z1f": "p8 f4"}, "symbols": {"f<int>": "_Z1f"}}'
    + b"machine code"
)
ENTRY_NAME = hashlib.sha256(b"sample").hexdigest() + ".cuprog"
NAMES = st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1)

WRITER = """
import sys
from cuda.core.utils import FileStreamProgramCache
cache = FileStreamProgramCache(sys.argv[1], max_size_bytes=600_000)
for turn in range(10**9):
    for key in "abc":
        cache[key] = key.encode() + bytes([turn % 256]) * 250_000
    if turn == 0:
        print(flush=True)
"""


@pytest.fixture(params=["memory", "disk"])
def make_cache(request, tmp_path):
    if request.param == "memory":
        return InMemoryProgramCache
    return lambda **options: FileStreamProgramCache(tmp_path, **options)


def test_mapping(make_cache):
    with make_cache() as cache:
        cache["é"] = bytearray(b"old")
        cache.update({"é".encode(): b"new"})
        cache.update(iter([("code", compiled()), ("", b"")]))
        assert (cache["é"], cache["code"], cache[""], len(cache)) == (
            b"new",
            compiled().code,
            b"",
            3,
        )
        del cache["é"]
        assert ("é" in cache, "code" in cache, cache.get("é", b"none")) == (False, True, b"none")
        for operation in cache.__getitem__, cache.__delitem__:
            with pytest.raises(KeyError):
                operation("é")
        cache.clear()
        assert len(cache) == 0


def test_code_from_a_cache_still_knows_its_parameters(make_cache):
    cache = make_cache()
    cache["a"] = compiled()
    cache["b"] = cache["a"]
    assert types_of(ObjectCode.from_cubin(cache["b"]), "scale") == SCALE_PARAMETERS
    assert b"cuda.core" not in pickle.dumps(cache["b"])


def test_the_entry_used_longest_ago_is_dropped(make_cache):
    cache = make_cache(max_size_bytes=250)
    cache.update({"a": bytes(100), "b": bytes(100)})
    cache["a"]
    cache["c"] = bytes(100)
    assert [key for key in "abc" if key in cache] == ["a", "c"]
    cache["c"] = bytes(251)
    assert [key for key in "abc" if key in cache] == ["a"]


def test_mistakes(make_cache):
    with pytest.raises(ValueError, match="max_size_bytes"):
        make_cache(max_size_bytes=0)
    with pytest.raises(TypeError, match="keys"):
        make_cache()[3]
    with pytest.raises(TypeError, match="values"):
        make_cache()["a"] = "text"


@pytest.mark.linux("permission bits")
def test_the_default_folder_is_private(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    FileStreamProgramCache()["sample"] = b"x"
    folder = tmp_path / "cuda-python" / "program-cache"
    assert ((folder / ENTRY_NAME).exists(), folder.stat().st_mode & 0o777) == (True, 0o700)


def test_keys_are_not_paths_and_other_files_are_left_alone(tmp_path):
    cache = FileStreamProgramCache(tmp_path / "cache", max_size_bytes=10)
    (tmp_path / "cache" / "notes.txt").write_bytes(bytes(100))
    cache["../escape\0" + "x" * 1000] = b"1"
    assert (len(cache), os.listdir(tmp_path)) == (1, ["cache"])
    cache.clear()
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["notes.txt"]


def test_a_stored_entry_opens(tmp_path):
    (tmp_path / ENTRY_NAME).write_bytes(ENTRY_VERSION_1)
    value = FileStreamProgramCache(tmp_path)["sample"]
    assert (value, value.symbols) == (b"machine code", {"f<int>": "_Z1f"})
    assert types_of(ObjectCode.from_cubin(value), "_Z1f") == "pointer, float"


def test_any_damage_is_a_miss(tmp_path, monkeypatch):
    monkeypatch.setattr(entry_format, "_verified", {})
    cache, generator, entry = FileStreamProgramCache(tmp_path), random.Random(3), ENTRY_VERSION_1
    damaged = [entry + b"\0", *(entry[:size] for size in range(len(entry)))]
    for index, byte in enumerate(entry):
        changed = bytes([byte ^ generator.randint(1, 255)])
        damaged.append(entry[:index] + changed + entry[index + 1 :])
    for content in damaged:
        (tmp_path / ENTRY_NAME).write_bytes(content)
        assert cache.get("sample") is None
    cache["sample"] = b"mended"
    assert cache["sample"] == b"mended"


def test_an_entry_that_was_read_before_is_still_looked_up(tmp_path):
    reader, writer = FileStreamProgramCache(tmp_path), FileStreamProgramCache(tmp_path)
    for value in b"one", b"two", b"one":
        writer["sample"] = value
        assert reader["sample"] == reader["sample"] == value
    (tmp_path / ENTRY_NAME).rename(tmp_path / f"{hashlib.sha256(b'other').hexdigest()}.cuprog")
    assert (reader.get("sample"), reader.get("other")) == (None, None)


def test_what_is_kept_of_entries_that_were_read_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(entry_format, "_VERIFIED_BYTES", 10_000)
    cache = FileStreamProgramCache(tmp_path)
    for size in *range(1000, 1020), 20_000:
        cache["sample"] = bytes(size)
        assert len(cache["sample"]) == size
        assert sum(map(len, entry_format._verified.values())) <= 10_000


@pytest.mark.linux("named pipes in folders")
def test_a_pipe_or_a_huge_file_under_an_entrys_name_is_a_miss(tmp_path):
    cache = FileStreamProgramCache(tmp_path)
    os.mkfifo(tmp_path / ENTRY_NAME)
    assert cache.get("sample") is None
    (tmp_path / ENTRY_NAME).unlink()
    with open(tmp_path / ENTRY_NAME, "wb") as file:
        file.write(entry_format.HEADER.pack(b"CUDAPROG", 1, 2**32 - 1, 2**32 - 1, b""))
        file.truncate(entry_format.HEADER.size + 2**33 - 2)
    assert cache.get("sample") is None


@seeded
@given(key=st.binary() | st.text(), code=st.binary(), symbols=st.dictionaries(NAMES, NAMES))
def test_any_entry_comes_back_as_it_went_in(tmp_path_factory, key, code, symbols):
    cache = FileStreamProgramCache(tmp_path_factory.getbasetemp() / "entries")
    cache[key] = ObjectCode.from_cubin(code, symbol_mapping=symbols)
    assert (cache[key], getattr(cache[key], "symbols", {})) == (code, symbols)


@pytest.mark.parametrize(
    "description",
    [b"{", b"[]", b"{}", b"[" * 100_000, b'{"parameter_lists": {"k": "x"}, "symbols": {}}'],
    ids=range(5),
)
def test_a_bad_description_under_a_good_checksum_is_a_miss(tmp_path, description):
    with open(tmp_path / ENTRY_NAME, "wb") as file:
        entry_format.write(file, b"sample", b"code", description)
    assert FileStreamProgramCache(tmp_path).get("sample") is None


def test_an_entry_under_another_name_is_a_miss(tmp_path):
    (tmp_path / f"{hashlib.sha256(b'other').hexdigest()}.cuprog").write_bytes(ENTRY_VERSION_1)
    assert FileStreamProgramCache(tmp_path).get("other") is None


def test_what_a_killed_writer_left_is_removed_when_old(tmp_path):
    (tmp_path / "unfinished").mkdir()
    old, recent = (tmp_path / f"unfinished/{ENTRY_NAME}.{digit * 16}.tmp" for digit in "01")
    old.touch()
    recent.touch()
    os.utime(old, (0, 0))
    FileStreamProgramCache(tmp_path)["a"] = b"1"
    assert (old.exists(), recent.exists()) == (False, True)


def test_racing_and_killed_writers_never_give_a_wrong_entry(tmp_path):
    cache, hits = FileStreamProgramCache(tmp_path), 0
    command = [sys.executable, "-c", WRITER, tmp_path]
    writers = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    try:
        for writer in writers:
            writer.stdout.readline()
        for writer in writers:
            assert writer.poll() is None
            for key in "abc" * 30:
                if (value := cache.get(key)) is not None:
                    assert value == key.encode() + value[1:2] * 250_000
                    hits += 1
            writer.kill()
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
    assert hits
    assert sum(key in cache for key in "abc") == len(cache)
