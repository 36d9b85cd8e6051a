"""The classes and functions of cuda.core.system that take readings. Each included file holds one topic."""

cimport cython
from libc.stdint cimport uintptr_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset, strlen

from cuda.bindings cimport cynvml

from cuda.core._base.arguments cimport as_flag, as_index, as_integer, as_list, out_of_range

import operator
import warnings

from cuda.bindings import nvml
from cuda.core._base import platform
from cuda.core._compiler.text import c_string, decode
from cuda.core.system import _events, _records
from cuda.core.system._field_ids import number_for_driver
from cuda.core.system._nvml import Codes, function_from
from cuda.core.system.typing import (
    AddressingMode,
    AffinityScope,
    ClockId,
    ClocksEventReasons,
    ClockType,
    CoolerControl,
    CoolerTarget,
    DeviceArch,
    FanControlPolicy,
    FieldId,
    GpuP2PCapsIndex,
    GpuP2PStatus,
    GpuTopologyLevel,
    InforomObject,
    TemperatureThresholds,
    ThermalController,
    ThermalTarget,
)

include "_calls.pxi"
include "_driver.pxi"
include "_clocks.pxi"
include "_cooling.pxi"
include "_fans.pxi"
include "_pci.pxi"
include "_nvlink.pxi"
include "_inforom.pxi"
include "_mig.pxi"
include "_fields.pxi"
include "_device.pxi"

include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core.system", (Device, NvlinkInfo))
