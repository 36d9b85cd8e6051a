import copy
import inspect

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import CUDAError, LaunchConfig, launch
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.kernels import declared, ready

Attribute = driver.CUlaunchAttributeID


def test_shapes_and_value_semantics():
    config = LaunchConfig((np.int64(1), 2), None, 3, 16)
    assert (config.grid, config.cluster, config.block) == ((1, 2, 1), None, (3, 1, 1))
    same = LaunchConfig(**{"".join(["gr", "id"]): [1, 2], "block": (3,), "shmem_size": 16})
    assert {config, same, copy.copy(config)} == {eval(repr(config))}
    same.grid = 7
    assert same.grid == (7, 1, 1) and same != config
    assert list(inspect.signature(LaunchConfig).parameters)[:3] == ["grid", "cluster", "block"]


@pytest.mark.parametrize("field", ["grid", "block", "cluster"])
@pytest.mark.parametrize("shape", [0, -1, 1000 / 256, (1, 2.0), (1, 2, 3, 4), "12", 2**32, 2**70])
def test_bad_shapes(field, shape):
    with pytest.raises((ValueError, OverflowError), match=f"LaunchConfig.{field}"):
        LaunchConfig(**{"grid": 1, "block": 1, field: shape})
    config = LaunchConfig(grid=(5, 5), block=(5, 5), cluster=(5, 5))
    with pytest.raises((ValueError, OverflowError)):
        setattr(config, field, shape)
    assert getattr(config, field) == (5, 5, 1)


@pytest.mark.parametrize(
    "bad",
    [
        {"block": None},
        {"shmem_size": -1},
        {"shmem_size": 2**64},
        {"shmem_size": 1.5},
        {"cluster_scheduling_policy_preference": "spread"},
        {"gird": 1},
    ],
)
def test_bad_fields(bad):
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        LaunchConfig(**{"grid": 1, "block": 1, **bad})


@on_fake_driver
def test_every_field_reaches_the_driver(fake):
    stream, _ = ready()
    kernel = declared()
    launch(stream, LaunchConfig(grid=(2, 3, 4), block=(5, 6, 7), shmem_size=8), kernel)
    seen = fake.last_launch()
    assert (seen.grid, seen.block, seen.shmem_size) == ([2, 3, 4], [5, 6, 7], 8)
    assert (seen.stream, seen.attributes) == (int(stream.handle), [])

    config = LaunchConfig((2, 3), (4, 1, 2), 32, 0, True, True, "LOAD_BALANCING", -3)
    launch(stream, config, kernel)
    policy = driver.CUclusterSchedulingPolicy.CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING
    assert fake.last_launch().grid == [8, 3, 2]
    assert fake.last_launch().attributes == [
        [Attribute.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4, 1, 2],
        [Attribute.CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 1],
        [Attribute.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 1],
        [Attribute.CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, policy],
        [Attribute.CU_LAUNCH_ATTRIBUTE_PRIORITY, -3],
    ]


@on_emulator
def test_a_refused_launch_names_the_limit():
    stream, _ = ready()
    kernel = declared()
    with pytest.raises(CUDAError, match=r"INVALID_VALUE.*'probe'.*2048 threads.*allows 1024"):
        launch(stream, LaunchConfig(grid=1, block=(64, 32)), kernel)
    with pytest.raises(CUDAError, match=r"grid \(1, 70000, 1\) exceeds"):
        launch(stream, LaunchConfig(grid=(1, 70000), block=1), kernel)
    with pytest.raises(ValueError, match=r"exceeds the limit \(8\)"):
        launch(stream, LaunchConfig(grid=9, block=1024, is_cooperative=True), kernel)
    with pytest.raises(OverflowError, match="times cluster"):
        launch(stream, LaunchConfig(grid=2**31, cluster=2, block=1), kernel)
    with pytest.raises(ValueError, match="priority runs from"):
        LaunchConfig(grid=1, block=1, priority=-6)
