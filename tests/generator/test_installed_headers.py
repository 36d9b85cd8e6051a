"""The generator on the environment's own CUDA headers."""

from pathlib import Path

import pytest

from support.recorder import include_dirs, model

pytest.importorskip("clang.cindex", reason="the generator needs libclang")

from cuda_bindings.generator.emit import report
from cuda_bindings.generator.generate import ANNOTATIONS, read_libraries
from cuda_bindings.generator.platforms import NATIVE
from cuda_bindings.generator.versions import toolkit_version


@pytest.mark.skipif(NATIVE != "linux-64", reason="the report is of that platform")
def test_the_api_report_is_current():
    toolkit = toolkit_version(include_dirs())
    libraries = read_libraries(include_dirs(), ANNOTATIONS, NATIVE)
    committed = Path(ANNOTATIONS.parent, f"api/cuda-{toolkit[0]}.md").read_text()
    assert committed == report.emit(toolkit, libraries), "run `pixi run api-report`"


@pytest.mark.parametrize(
    ("name", "asked_for", "version", "per_thread_version"),
    [
        ("cuMemAlloc", "cuMemAlloc", 3020, 0),
        ("cuMemcpyHtoD", "cuMemcpyHtoD", 3020, 7000),
        ("cuCtxGetDevice", "cuCtxGetDevice", 2000, 0),
        ("cuStreamGetCtx_v2", "cuStreamGetCtx", 12050, 12050),
        ("cuGraphInstantiate", "cuGraphInstantiateWithFlags", 11040, 0),
    ],
)
def test_each_function_asks_for_the_version_of_its_signature(
    name, asked_for, version, per_thread_version
):
    call = model("driver").calls[name]
    assert (call.lookup_name, call.version, call.per_thread_version) == (
        asked_for,
        version,
        per_thread_version,
    )


def test_namesakes_with_one_signature_get_their_own_versions():
    calls = model("driver").calls.values()
    versions = {
        c.function.symbol: c.version for c in calls if c.lookup_name == "cuEventElapsedTime"
    }
    assert versions.pop("cuEventElapsedTime_v2") == 12080
    assert versions in ({}, {"cuEventElapsedTime": 2000})
