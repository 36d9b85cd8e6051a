"""The parts of a LaunchConfig that a kernel node stores as attributes."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._launch.config import LaunchConfig

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Programmatic stream serialization is absent: in a graph it is a property of edges, and a plain
# edge gives the same results.
_FIELDS = {
    "CLUSTER_DIMENSION": "clusterDim",
    "COOPERATIVE": "cooperative",
    "CLUSTER_SCHEDULING_POLICY_PREFERENCE": "clusterSchedulingPolicyPreference",
    "PRIORITY": "priority",
}
_POLICIES = (None, "SPREAD", "LOAD_BALANCING")
NO_CLUSTER = (0, 0, 0)
DEFAULTS: dict[str, Any] = {**dict.fromkeys(_FIELDS, 0), "CLUSTER_DIMENSION": NO_CLUSTER}


def _identifier(name: str) -> driver.CUlaunchAttributeID:
    return driver.CUlaunchAttributeID[f"CU_LAUNCH_ATTRIBUTE_{name}"]


def attributes_of_config(config: LaunchConfig) -> dict[str, Any]:
    given = dict(config._attributes())
    return {name: given.get(_identifier(name), default) for name, default in DEFAULTS.items()}


def attributes_of_node(node: int) -> dict[str, Any]:
    found = {}
    for name, field in _FIELDS.items():
        value = getattr(call(driver.cuGraphKernelNodeGetAttribute, node, _identifier(name)), field)
        found[name] = (value.x, value.y, value.z) if field == "clusterDim" else int(value)
    return found


def change_attributes(node: int, old: dict[str, Any], new: dict[str, Any]) -> None:
    for name, field in _FIELDS.items():
        if old[name] == new[name]:
            continue
        value = driver.CUlaunchAttributeValue()
        if field == "clusterDim":
            value.clusterDim.x, value.clusterDim.y, value.clusterDim.z = new[name]
        else:
            setattr(value, field, new[name])
        call(driver.cuGraphKernelNodeSetAttribute, node, _identifier(name), value)


def config_of_node(node: int) -> LaunchConfig:
    shape, attributes = call(driver.cuGraphKernelNodeGetParams, node), attributes_of_node(node)
    cluster = attributes["CLUSTER_DIMENSION"]
    blocks = shape.gridDimX, shape.gridDimY, shape.gridDimZ
    policy = _POLICIES[attributes["CLUSTER_SCHEDULING_POLICY_PREFERENCE"]]
    # A capture stores the default under this name.
    if policy == "SPREAD" and cluster == NO_CLUSTER:
        policy = None
    return LaunchConfig(
        grid=[count // (size or 1) for count, size in zip(blocks, cluster, strict=True)],
        cluster=None if cluster == NO_CLUSTER else cluster,
        block=(shape.blockDimX, shape.blockDimY, shape.blockDimZ),
        shmem_size=shape.sharedMemBytes,
        is_cooperative=bool(attributes["COOPERATIVE"]),
        cluster_scheduling_policy_preference=policy,
        priority=attributes["PRIORITY"],
    )
