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

    max_threads_per_block = Number(1, "The most threads in a block.")
    max_block_dim_x = Number(2, "The most threads along x.")
    max_block_dim_y = Number(3, "The most threads along y.")
    max_block_dim_z = Number(4, "The most threads along z.")
    max_grid_dim_x = Number(5, "The most blocks along x.")
    max_grid_dim_y = Number(6, "The most blocks along y.")
    max_grid_dim_z = Number(7, "The most blocks along z.")
    max_shared_memory_per_block = Number(8, "Bytes of shared memory that any block may use.")
    total_constant_memory = Number(9, "Bytes of `__constant__` memory.")
    warp_size = Number(10, "Threads in a warp.")
    max_pitch = Number(11, "The largest pitch of a copy, in bytes.")
    max_registers_per_block = Number(12, "The most registers of one block.")
    clock_rate = Number(13, "The multiprocessors' clock, in kHz.", changes=True)
    texture_alignment = Number(14, "What a texture's address must be a multiple of.")
    gpu_overlap = Flag(15, "Whether copies can run beside kernels.")
    multiprocessor_count = Number(16, "The number of multiprocessors.")
    kernel_exec_timeout = Flag(17, "Whether a long kernel is stopped.", changes=True)
    integrated = Flag(18, "Whether the GPU shares the host's memory.")
    can_map_host_memory = Flag(19, "Whether kernels can use pinned host memory.")
    compute_mode = Number(20, "A `CUcomputemode`: who may use the GPU.", changes=True)
    maximum_texture1d_width = Number(21, "The limit, in elements.")
    maximum_texture2d_width = Number(22, "The limit, in elements.")
    maximum_texture2d_height = Number(23, "The limit, in elements.")
    maximum_texture3d_width = Number(24, "The limit, in elements.")
    maximum_texture3d_height = Number(25, "The limit, in elements.")
    maximum_texture3d_depth = Number(26, "The limit, in elements.")
    maximum_texture2d_layered_width = Number(27, "The limit, in elements.")
    maximum_texture2d_layered_height = Number(28, "The limit, in elements.")
    maximum_texture2d_layered_layers = Number(29, "The limit, in layers.")
    surface_alignment = Number(30, "What a surface's address must be a multiple of.")
    concurrent_kernels = Flag(31, "Whether kernels can run side by side.")
    ecc_enabled = Flag(32, "Whether memory errors are corrected.")
    pci_bus_id = Number(33, "The bus number of its PCI address.")
    pci_device_id = Number(34, "The device number of its PCI address.")
    tcc_driver = Flag(35, "Whether Windows runs it in TCC mode.")
    memory_clock_rate = Number(36, "The memory's peak clock, in kHz.", changes=True)
    global_memory_bus_width = Number(37, "The memory bus's width, in bits.")
    l2_cache_size = Number(38, "Bytes of L2 cache.")
    max_threads_per_multiprocessor = Number(39, "The most threads on a multiprocessor.")
    async_engine_count = Number(40, "How many copies can run beside kernels.")
    unified_addressing = Flag(41, "Whether host and device addresses are in one space.")
    maximum_texture1d_layered_width = Number(42, "The limit, in elements.")
    maximum_texture1d_layered_layers = Number(43, "The limit, in layers.")
    can_tex2d_gather = Flag(44, "Whether 2D textures can be gathered.")
    maximum_texture2d_gather_width = Number(45, "The limit, in elements.")
    maximum_texture2d_gather_height = Number(46, "The limit, in elements.")
    maximum_texture3d_width_alternate = Number(47, "The limit, in elements.")
    maximum_texture3d_height_alternate = Number(48, "The limit, in elements.")
    maximum_texture3d_depth_alternate = Number(49, "The limit, in elements.")
    pci_domain_id = Number(50, "The domain number of its PCI address.")
    texture_pitch_alignment = Number(51, "What a texture's pitch must be a multiple of.")
    maximum_texturecubemap_width = Number(52, "The limit, in elements.")
    maximum_texturecubemap_layered_width = Number(53, "The limit, in elements.")
    maximum_texturecubemap_layered_layers = Number(54, "The limit, in layers.")
    maximum_surface1d_width = Number(55, "The limit, in elements.")
    maximum_surface2d_width = Number(56, "The limit, in elements.")
    maximum_surface2d_height = Number(57, "The limit, in elements.")
    maximum_surface3d_width = Number(58, "The limit, in elements.")
    maximum_surface3d_height = Number(59, "The limit, in elements.")
    maximum_surface3d_depth = Number(60, "The limit, in elements.")
    maximum_surface1d_layered_width = Number(61, "The limit, in elements.")
    maximum_surface1d_layered_layers = Number(62, "The limit, in layers.")
    maximum_surface2d_layered_width = Number(63, "The limit, in elements.")
    maximum_surface2d_layered_height = Number(64, "The limit, in elements.")
    maximum_surface2d_layered_layers = Number(65, "The limit, in layers.")
    maximum_surfacecubemap_width = Number(66, "The limit, in elements.")
    maximum_surfacecubemap_layered_width = Number(67, "The limit, in elements.")
    maximum_surfacecubemap_layered_layers = Number(68, "The limit, in layers.")
    maximum_texture1d_linear_width = Number(69, "The limit, in elements.")
    maximum_texture2d_linear_width = Number(70, "The limit, in elements.")
    maximum_texture2d_linear_height = Number(71, "The limit, in elements.")
    maximum_texture2d_linear_pitch = Number(72, "The limit, in bytes.")
    maximum_texture2d_mipmapped_width = Number(73, "The limit, in elements.")
    maximum_texture2d_mipmapped_height = Number(74, "The limit, in elements.")
    compute_capability_major = Number(75, "The 9 of sm_90.")
    compute_capability_minor = Number(76, "The 0 of sm_90.")
    maximum_texture1d_mipmapped_width = Number(77, "The limit, in elements.")
    stream_priorities_supported = Flag(78, "Whether streams can have priorities.")
    global_l1_cache_supported = Flag(79, "Whether L1 can hold global memory.")
    local_l1_cache_supported = Flag(80, "Whether L1 can hold local memory.")
    max_shared_memory_per_multiprocessor = Number(81, "Bytes that its blocks share.")
    max_registers_per_multiprocessor = Number(82, "Registers that its blocks share.")
    managed_memory = Flag(83, "Whether managed memory can be allocated.")
    multi_gpu_board = Flag(84, "Whether its board has several GPUs.")
    multi_gpu_board_group_id = Number(85, "A number that the GPUs of one board share.")
    host_native_atomic_supported = Flag(86, "Whether atomics work across to the host.")
    single_to_double_precision_perf_ratio = Number(
        87, "How much faster `float` is than `double`.", changes=True
    )
    pageable_memory_access = Flag(88, "Whether kernels can use ordinary host memory.")
    concurrent_managed_access = Flag(89, "Whether the CPU may use managed memory during kernels.")
    compute_preemption_supported = Flag(90, "Whether kernels can be preempted.")
    can_use_host_pointer_for_registered_mem = Flag(91, "Whether it keeps its host address.")
    cooperative_launch = Flag(95, "Whether launches can be cooperative.")
    max_shared_memory_per_block_optin = Number(97, "Bytes that a block can ask for.")
    can_flush_remote_writes = Flag(98, "Whether a stream can flush other devices' writes.")
    host_register_supported = Flag(99, "Whether existing host memory can be pinned.")
    pageable_memory_access_uses_host_page_tables = Flag(100, "Whether it shares them with the CPU.")
    direct_managed_mem_access_from_host = Flag(101, "Whether the CPU needs no migration.")
    virtual_memory_management_supported = Flag(102, "Whether `VirtualMemoryResource` works.")
    handle_type_posix_file_descriptor_supported = Flag(103, 'Whether "posix_fd" works.')
    handle_type_win32_handle_supported = Flag(104, "Whether Windows handles can share memory.")
    handle_type_win32_kmt_handle_supported = Flag(105, 'Whether "win32_kmt" works.')
    max_blocks_per_multiprocessor = Number(106, "The most blocks on a multiprocessor.")
    generic_compression_supported = Flag(107, "Whether virtual memory can be compressed.")
    max_persisting_l2_cache_size = Number(108, "Bytes of L2 that can be set aside.")
    max_access_policy_window_size = Number(109, "The largest range, in bytes, with an L2 policy.")
    gpu_direct_rdma_with_cuda_vmm_supported = Flag(110, "Whether RDMA reaches virtual memory.")
    reserved_shared_memory_per_block = Number(111, "Bytes that the driver takes from each block.")
    sparse_cuda_array_supported = Flag(112, "Whether CUDA arrays can be sparse.")
    read_only_host_register_supported = Flag(113, "Whether read-only memory can be pinned.")
    timeline_semaphore_interop_supported = Flag(114, "Whether those can be imported.")
    memory_pools_supported = Flag(115, "Whether it has stream-ordered pools.")
    gpu_direct_rdma_supported = Flag(116, "Whether other hardware can reach its memory.")
    gpu_direct_rdma_flush_writes_options = Number(117, "A mask of ways to flush RDMA writes.")
    gpu_direct_rdma_writes_ordering = Number(118, "A `CUGPUDirectRDMAWritesOrdering`.")
    mempool_supported_handle_types = Number(119, "A mask of `CUmemAllocationHandleType`.")
    cluster_launch = Flag(120, "Whether blocks can form clusters.")
    deferred_mapping_cuda_array_supported = Flag(121, "Whether arrays can get memory later.")
    can_use_64_bit_stream_mem_ops = Flag(122, "Whether streams can wait for 64-bit values.")
    can_use_stream_wait_value_nor = Flag(123, "Whether such a wait can test with NOR.")
    dma_buf_supported = Flag(124, "Whether its memory can be shared as a dma-buf.")
    ipc_event_supported = Flag(125, "Whether processes can share events.")
    mem_sync_domain_count = Number(126, "The number of domains for memory fences.")
    tensor_map_access_supported = Flag(127, "Whether tensor maps work.")
    handle_type_fabric_supported = Flag(128, 'Whether "fabric" works.')
    unified_function_pointers = Flag(129, "Whether a function has one address on all devices.")
    numa_config = Number(130, "A `CUdeviceNumaConfig`: whether its memory is a NUMA node.")
    numa_id = Number(131, "The NUMA node of its own memory.", unknown=-1)
    multicast_supported = Flag(132, "Whether one write can reach several GPUs.")
    mps_enabled = Flag(133, "Whether it is shared through MPS.")
    host_numa_id = Number(134, "The nearest NUMA node of the host.", unknown=-1)
    d3d12_cig_supported = Flag(135, "Whether it can share a context with Direct3D 12.")
    mem_decompress_algorithm_mask = Number(136, "A mask of `CUmemDecompressAlgorithm`.")
    mem_decompress_maximum_length = Number(137, "The most bytes of one decompression.")
    vulkan_cig_supported = Flag(138, "Whether it can share a context with Vulkan.")
    gpu_pci_device_id = Number(139, "The PCI numbers of its model and vendor.")
    gpu_pci_subsystem_id = Number(140, "The PCI numbers of its board and the board's vendor.")
    host_numa_virtual_memory_management_supported = Flag(141, 'Whether "host_numa" works.')
    host_numa_memory_pools_supported = Flag(142, "Whether pools can be on a NUMA node.")
    host_numa_multinode_ipc_supported = Flag(143, "Whether machines can share host memory.")
    host_memory_pools_supported = Flag(144, "Whether pools can be on the host.")
    host_virtual_memory_management_supported = Flag(145, 'Whether the location "host" works.')
    host_alloc_dma_buf_supported = Flag(146, "Whether pinned memory can be a dma-buf.")
    only_partial_host_native_atomic_supported = Flag(
        147, "Whether only some atomics reach the host."
    )
