"""Whatever is passed takes effect, or is refused by name."""

import dataclasses
import io
from pathlib import Path

import numpy as np
import pytest

from cuda.core import (
    CUDAError,
    Linker,
    LinkerOptions,
    ObjectCode,
    Program,
    ProgramOptions,
)
from cuda.core.utils import FileStreamProgramCache, InMemoryProgramCache, make_program_cache_key
from support.programs import CALLEE, IR_CALLEE, SCALE, compiled, program

REFUSALS = (TypeError, ValueError, OverflowError)
# No field and no argument has a use for these.
NONSENSE = [object(), 2.5, 1j, [None], [[]], np.array(0.5), np.zeros((2, 2)), print]
# Each of these suits some fields.
DOUBTFUL = [True, False, 0, 3, -1, 2**64, "", " ", "false", "a\0b", "\ud800", b"a", Path("a")]
DOUBTFUL += [[], ["a", "b"], ("a", 1), {"a": "b"}, np.int8(3), np.array([1, 2]), range(1, 3)]


def fields(cls, *but):
    return [field.name for field in dataclasses.fields(cls) if field.name not in but]


def asks_for_nothing(value):
    return value is False or (type(value) in (int, list) and not value)


@pytest.mark.parametrize(
    ("cls", "backend", "names"),
    [
        (ProgramOptions, "nvrtc", fields(ProgramOptions, "name", "extra_sources", "use_libdevice")),
        (LinkerOptions, "nvjitlink", fields(LinkerOptions, "name", "numba_debug")),
    ],
    ids=["ProgramOptions", "LinkerOptions"],
)
def test_every_value_of_every_field_changes_the_flags_or_is_refused(cls, backend, names):
    usual = cls(arch="sm_80").as_bytes(backend)
    for field in names:
        for value in NONSENSE + DOUBTFUL:
            try:
                flags = cls(**{"arch": "sm_80", field: value}).as_bytes(backend)
            except (*REFUSALS, RuntimeError) as error:
                assert field in str(error), (field, value)
            else:
                assert not any(value is nonsense for nonsense in NONSENSE), (field, value)
                assert flags != usual or asks_for_nothing(value), (field, value)


@pytest.mark.parametrize("code_type", ["c++", "ptx", "nvvm"])
def test_nonsense_in_any_field_is_refused_by_every_compiler(code_type):
    text = {"c++": SCALE, "nvvm": IR_CALLEE, "ptx": compiled(target="ptx").code}[code_type]
    for field in fields(ProgramOptions):
        for value in NONSENSE:
            with pytest.raises(REFUSALS, match=field):
                source = program(text, code_type, **{field: value})
                source.compile("cubin" if code_type == "ptx" else "ptx")


def key(**arguments):
    usual = {"code": SCALE, "code_type": "c++", "options": {"arch": "sm_80"}, "target_type": "ptx"}
    return make_program_cache_key(**usual | arguments)


def linker(*codes, **options):
    codes = codes or [compiled(CALLEE, relocatable_device_code=True)]
    return Linker(*codes, options={"arch": "sm_80", **options})


# The word that the message must have, and a call with one wrong argument.
CALLS = [
    ("code", lambda value: program(value)),
    ("code", lambda value: program(value, "ptx")),
    ("code", lambda value: program(value, "nvvm")),
    ("code_type", lambda value: program(SCALE, value)),
    ("options", lambda value: Program(SCALE, "c++", value)),
    ("target_type", lambda value: program().compile(value)),
    ("name_expressions", lambda value: program().compile("ptx", value)),
    ("logs", lambda value: program().compile("ptx", logs=value)),
    ("cache", lambda value: program().compile("ptx", cache=value)),
    ("backend", lambda value: ProgramOptions(arch="sm_80").as_bytes(value)),
    ("target_type", lambda value: ProgramOptions(arch="sm_80").as_bytes("nvvm", value)),
    ("nvjitlink", lambda value: LinkerOptions(arch="sm_80").as_bytes(value)),
    ("ObjectCode", lambda value: linker(value)),
    ("options", lambda value: Linker(compiled(), options=value)),
    ("name", lambda value: linker(name=value)),
    ("target", lambda value: linker().link(value)),
    ("module", lambda value: ObjectCode.from_cubin(value)),
    ("name", lambda value: ObjectCode.from_ptx(b"x", name=value)),
    ("symbol_mapping", lambda value: ObjectCode.from_ltoir(b"x", symbol_mapping=value)),
    ("symbol_mapping", lambda value: ObjectCode.from_fatbin(b"x", symbol_mapping={"k": value})),
    ("name", lambda value: compiled().get_kernel(value)),
    ("max_size_bytes", lambda value: InMemoryProgramCache(max_size_bytes=value)),
    ("path", lambda value: FileStreamProgramCache(value)),
    ("keys", lambda value: InMemoryProgramCache().get(value)),
    ("values", lambda value: InMemoryProgramCache().update({"key": value})),
    ("keys|items", lambda value: InMemoryProgramCache().update(value)),
    ("code", lambda value: key(code=value)),
    ("code_type", lambda value: key(code_type=value)),
    ("options", lambda value: key(options=value)),
    ("target_type", lambda value: key(target_type=value)),
    ("name_expressions", lambda value: key(name_expressions=value)),
    ("extra_digest", lambda value: key(extra_digest=value)),
]


@pytest.mark.parametrize(("word", "call"), CALLS, ids=[word for word, _ in CALLS])
def test_nonsense_for_any_argument_is_refused_by_name(word, call):
    for value in NONSENSE:
        with pytest.raises((*REFUSALS, RuntimeError), match=word):
            call(value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ptxas_options": ""}, "ptxas_options cannot be blank"),
        ({"ptxas_options": ["-v", " "]}, "ptxas_options cannot be blank"),
        ({"ptxas_options": "x" * 100_000}, "ptxas_options can have at most 4096"),
        ({"ofast_compile": ""}, "ofast_compile cannot be blank"),
        ({"fdevice_time_trace": "/absent/trace"}, "fdevice-time-trace.* cannot be written"),
    ],
)
def test_options_on_which_nvrtc_aborts_the_process(options, message):
    with pytest.raises(ValueError, match=message):
        program(**options).compile("cubin")


def test_more_threads_than_a_machine_can_start():
    """Never compiled, so that a failure of this test takes no other process down."""
    with pytest.raises(ValueError, match="split_compile can be at most 1024"):
        ProgramOptions(arch="sm_80", split_compile=65535).as_bytes("nvrtc")


def test_a_trace_is_written(tmp_path):
    program(fdevice_time_trace=tmp_path / "trace").compile("cubin")
    assert b"traceEvents" in (tmp_path / "trace.json").read_bytes()


def test_a_program_takes_its_options_when_it_is_made():
    options = ProgramOptions(arch="sm_80")
    options.define_macro = iter(["scale=first"])
    first = Program(SCALE, "c++", options)
    options.define_macro[0] = "scale=second"
    second = Program(SCALE, "c++", options)
    options.arch = "nonsense"
    assert [list(source.compile("ptx").signatures) for source in (first, second)] == [
        ["first"],
        ["second"],
    ]


def test_object_code_takes_its_file_when_it_is_made(tmp_path):
    (tmp_path / "k.cubin").write_bytes(compiled().code)
    code = ObjectCode.from_cubin(tmp_path / "k.cubin")
    (tmp_path / "k.cubin").unlink()
    assert list(code.signatures) == ["scale"]
    with pytest.raises(FileNotFoundError):
        ObjectCode.from_cubin(tmp_path / "k.cubin")


def test_a_binary_log_is_refused_before_the_compile():
    with pytest.raises(TypeError, match="takes text, not BytesIO"):
        program().compile("ptx", logs=io.BytesIO())


def test_a_link_never_leaves_an_input_out():
    with pytest.raises(ValueError, match="relocatable_device_code=True"):
        linker(compiled())
    with pytest.raises(ValueError, match="from_cubin"):
        linker(ObjectCode.from_object(compiled(relocatable_device_code=True).code))
    with pytest.raises(ValueError, match="the ltoir is empty"):
        linker(ObjectCode.from_ltoir(b""))


def test_an_option_of_another_compiler_is_never_dropped():
    with pytest.raises(ValueError, match="extra_sources"):
        program(extra_sources=[("callee", IR_CALLEE)])
    with pytest.raises(CUDAError, match="include_path"):
        program(IR_CALLEE, "nvvm", include_path="a").compile("ptx")
    for field, value in ("use_libdevice", True), ("time", "times.csv"):
        with pytest.warns(RuntimeWarning, match=field):
            program(compiled(target="ptx").code, "ptx", **{field: value})
    timed = program(compiled(target="ptx").code, "ptx", time=True)
    assert timed.compile("cubin").code_type == "cubin"


@pytest.mark.parametrize("name", ["--version", "@options", "k -Dscale=other", "../k", "a\nb", "%n"])
def test_a_name_is_never_an_option_or_a_file(name, tmp_path, monkeypatch):
    (folder := tmp_path / "working").mkdir()
    monkeypatch.chdir(folder)
    Path("options").write_text("-Dscale=other")
    cache = FileStreamProgramCache(tmp_path / "cache")
    ptx = program(name=name, lineinfo=True).compile("ptx", cache=cache)
    cubin = linker(ptx, name=name).link("cubin")
    assert (cubin.name, list(cubin._table().symbols)) == (name, ["scale"])
    files = sorted(path.suffix or path.name for path in tmp_path.rglob("*") if path.is_file())
    assert files == [".cuprog", "options"]


def test_a_name_never_becomes_ptx():
    name = 'k"\n.entry other() {ret;} //'
    assert b"other" not in program(name=name).compile("ptx").code
    with pytest.raises(ValueError, match="double quote"):
        program(name=name, lineinfo=True).compile("ptx")
    with pytest.raises(ValueError, match="name has 100000 characters"):
        program(name="x" * 100_000).compile("ptx")
