"""A device's attributes by name."""

from __future__ import annotations

from collections import namedtuple

from cuda.bindings import driver
from cuda.core._base.driver_calls import as_in_cuda_13, call
from cuda.core._devices.device import DeviceAttributes, Flag, Number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple

    class ComputeCapability(NamedTuple):
        major: int
        minor: int

else:
    ComputeCapability = namedtuple("ComputeCapability", ["major", "minor"])
    ComputeCapability.__doc__ = "The version of a GPU's architecture: (9, 0) for sm_90."


def uuid_of(device_id: int) -> str:
    # In CUDA 12 only the _v2 function tells MIG instances apart.
    text = bytes(call(as_in_cuda_13(driver.cuDeviceGetUuid), device_id).bytes).hex()
    return f"{text[:8]}-{text[8:12]}-{text[12:16]}-{text[16:20]}-{text[20:]}"


class DeviceProperties(DeviceAttributes):
    """Each `CU_DEVICE_ATTRIBUTE_*` under its name in lower case.

    An attribute that is newer than the driver reads as 0 or False, and a NUMA node as -1.
    """

    __slots__ = ()

    def _compute_capability(self) -> ComputeCapability:
        return ComputeCapability(self.compute_capability_major, self.compute_capability_minor)

    max_threads_per_block = Number(1)
    max_block_dim_x = Number(2)
    max_block_dim_y = Number(3)
    max_block_dim_z = Number(4)
    max_grid_dim_x = Number(5)
    max_grid_dim_y = Number(6)
    max_grid_dim_z = Number(7)
    max_shared_memory_per_block = Number(8)
    total_constant_memory = Number(9)
    warp_size = Number(10)
    max_pitch = Number(11)
    max_registers_per_block = Number(12)
    clock_rate = Number(13, changes=True)
    texture_alignment = Number(14)
    gpu_overlap = Flag(15)
    multiprocessor_count = Number(16)
    kernel_exec_timeout = Flag(17, changes=True)
    integrated = Flag(18)
    can_map_host_memory = Flag(19)
    compute_mode = Number(20, changes=True)
    maximum_texture1d_width = Number(21)
    maximum_texture2d_width = Number(22)
    maximum_texture2d_height = Number(23)
    maximum_texture3d_width = Number(24)
    maximum_texture3d_height = Number(25)
    maximum_texture3d_depth = Number(26)
    maximum_texture2d_layered_width = Number(27)
    maximum_texture2d_layered_height = Number(28)
    maximum_texture2d_layered_layers = Number(29)
    surface_alignment = Number(30)
    concurrent_kernels = Flag(31)
    ecc_enabled = Flag(32)
    pci_bus_id = Number(33)
    pci_device_id = Number(34)
    tcc_driver = Flag(35)
    memory_clock_rate = Number(36, changes=True)
    global_memory_bus_width = Number(37)
    l2_cache_size = Number(38)
    max_threads_per_multiprocessor = Number(39)
    async_engine_count = Number(40)
    unified_addressing = Flag(41)
    maximum_texture1d_layered_width = Number(42)
    maximum_texture1d_layered_layers = Number(43)
    can_tex2d_gather = Flag(44)
    maximum_texture2d_gather_width = Number(45)
    maximum_texture2d_gather_height = Number(46)
    maximum_texture3d_width_alternate = Number(47)
    maximum_texture3d_height_alternate = Number(48)
    maximum_texture3d_depth_alternate = Number(49)
    pci_domain_id = Number(50)
    texture_pitch_alignment = Number(51)
    maximum_texturecubemap_width = Number(52)
    maximum_texturecubemap_layered_width = Number(53)
    maximum_texturecubemap_layered_layers = Number(54)
    maximum_surface1d_width = Number(55)
    maximum_surface2d_width = Number(56)
    maximum_surface2d_height = Number(57)
    maximum_surface3d_width = Number(58)
    maximum_surface3d_height = Number(59)
    maximum_surface3d_depth = Number(60)
    maximum_surface1d_layered_width = Number(61)
    maximum_surface1d_layered_layers = Number(62)
    maximum_surface2d_layered_width = Number(63)
    maximum_surface2d_layered_height = Number(64)
    maximum_surface2d_layered_layers = Number(65)
    maximum_surfacecubemap_width = Number(66)
    maximum_surfacecubemap_layered_width = Number(67)
    maximum_surfacecubemap_layered_layers = Number(68)
    maximum_texture1d_linear_width = Number(69)
    maximum_texture2d_linear_width = Number(70)
    maximum_texture2d_linear_height = Number(71)
    maximum_texture2d_linear_pitch = Number(72)
    maximum_texture2d_mipmapped_width = Number(73)
    maximum_texture2d_mipmapped_height = Number(74)
    compute_capability_major = Number(75)
    compute_capability_minor = Number(76)
    maximum_texture1d_mipmapped_width = Number(77)
    stream_priorities_supported = Flag(78)
    global_l1_cache_supported = Flag(79)
    local_l1_cache_supported = Flag(80)
    max_shared_memory_per_multiprocessor = Number(81)
    max_registers_per_multiprocessor = Number(82)
    managed_memory = Flag(83)
    multi_gpu_board = Flag(84)
    multi_gpu_board_group_id = Number(85)
    host_native_atomic_supported = Flag(86)
    single_to_double_precision_perf_ratio = Number(87, changes=True)
    pageable_memory_access = Flag(88)
    concurrent_managed_access = Flag(89)
    compute_preemption_supported = Flag(90)
    can_use_host_pointer_for_registered_mem = Flag(91)
    cooperative_launch = Flag(95)
    max_shared_memory_per_block_optin = Number(97)
    can_flush_remote_writes = Flag(98)
    host_register_supported = Flag(99)
    pageable_memory_access_uses_host_page_tables = Flag(100)
    direct_managed_mem_access_from_host = Flag(101)
    virtual_memory_management_supported = Flag(102)
    handle_type_posix_file_descriptor_supported = Flag(103)
    handle_type_win32_handle_supported = Flag(104)
    handle_type_win32_kmt_handle_supported = Flag(105)
    max_blocks_per_multiprocessor = Number(106)
    generic_compression_supported = Flag(107)
    max_persisting_l2_cache_size = Number(108)
    max_access_policy_window_size = Number(109)
    gpu_direct_rdma_with_cuda_vmm_supported = Flag(110)
    reserved_shared_memory_per_block = Number(111)
    sparse_cuda_array_supported = Flag(112)
    read_only_host_register_supported = Flag(113)
    timeline_semaphore_interop_supported = Flag(114)
    memory_pools_supported = Flag(115)
    gpu_direct_rdma_supported = Flag(116)
    gpu_direct_rdma_flush_writes_options = Number(117)
    gpu_direct_rdma_writes_ordering = Number(118)
    mempool_supported_handle_types = Number(119)
    cluster_launch = Flag(120)
    deferred_mapping_cuda_array_supported = Flag(121)
    can_use_64_bit_stream_mem_ops = Flag(122)
    can_use_stream_wait_value_nor = Flag(123)
    dma_buf_supported = Flag(124)
    ipc_event_supported = Flag(125)
    mem_sync_domain_count = Number(126)
    tensor_map_access_supported = Flag(127)
    handle_type_fabric_supported = Flag(128)
    unified_function_pointers = Flag(129)
    numa_config = Number(130)
    numa_id = Number(131, unknown=-1)
    multicast_supported = Flag(132)
    mps_enabled = Flag(133)
    host_numa_id = Number(134, unknown=-1)
    d3d12_cig_supported = Flag(135)
    mem_decompress_algorithm_mask = Number(136)
    mem_decompress_maximum_length = Number(137)
    vulkan_cig_supported = Flag(138)
    gpu_pci_device_id = Number(139)
    gpu_pci_subsystem_id = Number(140)
    host_numa_virtual_memory_management_supported = Flag(141)
    host_numa_memory_pools_supported = Flag(142)
    host_numa_multinode_ipc_supported = Flag(143)
    host_memory_pools_supported = Flag(144)
    host_virtual_memory_management_supported = Flag(145)
    host_alloc_dma_buf_supported = Flag(146)
    only_partial_host_native_atomic_supported = Flag(147)
