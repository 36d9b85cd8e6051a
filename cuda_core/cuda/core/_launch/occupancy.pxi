# How a kernel fills a device.

from cuda.core._launch.config cimport fill_launch


cdef class KernelOccupancy:
    """How many threads, blocks and clusters of a kernel the current device can run at once."""

    cdef Kernel kernel
    cdef object __weakref__

    def __cinit__(self, Kernel kernel not None):
        self.kernel = kernel

    cdef cydriver.CUfunction function_with(self, size_t shared_memory) except? NULL:
        """The answer is to hold for a launch, which may have all of the device's shared memory."""
        if 0 < shared_memory <= 0x7FFFFFFF:
            self.kernel.allow_shared_memory(as_device(None)._device_id, shared_memory)
        return <cydriver.CUfunction>self.kernel._pointer

    def max_active_blocks_per_multiprocessor(self, block_size, dynamic_shared_memory_size):
        """The number of such blocks that one multiprocessor holds."""
        cdef int count = 0, threads = as_int(block_size, "block_size")
        cdef size_t size = as_size(dynamic_shared_memory_size, "dynamic_shared_memory_size")
        cdef cydriver.CUfunction function = self.function_with(size)
        with nogil:
            status = cydriver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&count, function, threads, size)
        check(status, "cuOccupancyMaxActiveBlocksPerMultiprocessor")
        return count

    def max_potential_block_size(self, dynamic_shared_memory_needed, block_size_limit):
        """The block size with the best occupancy, and the smallest grid that reaches it.

        Shared memory is a number of bytes, or a C function from block size to bytes, made with
        the function's address as its value or as its `_ptr`. A limit of 0 means none.
        """
        cdef int grid = 0, block = 0, limit = as_int(block_size_limit, "block_size_limit")
        cdef uintptr_t size_of_block = 0
        cdef size_t size = 0
        needed = dynamic_shared_memory_needed
        if type(needed) is not int and isinstance(needed, queries().driver.CUoccupancyB2DSize):
            size_of_block = int(needed._given_address or needed)
        else:
            size = as_size(needed, "dynamic_shared_memory_needed, unless it is a CUoccupancyB2DSize,")
        cdef cydriver.CUfunction function = self.function_with(size)
        with nogil:
            status = cydriver.cuOccupancyMaxPotentialBlockSize(
                &grid, &block, function, <cydriver.CUoccupancyB2DSize>size_of_block, size, limit
            )
        check(status, "cuOccupancyMaxPotentialBlockSize")
        return new_tuple(queries().MaxPotentialBlockSizeOccupancyResult, (grid, block))

    def available_dynamic_shared_memory_per_block(self, num_blocks_per_multiprocessor, block_size):
        """The bytes that each block may use if that many are to share a multiprocessor."""
        cdef int count = as_int(num_blocks_per_multiprocessor, "num_blocks_per_multiprocessor")
        cdef int threads = as_int(block_size, "block_size")
        cdef cydriver.CUfunction function = self.function_with(0)
        cdef size_t size = 0
        with nogil:
            status = cydriver.cuOccupancyAvailableDynamicSMemPerBlock(&size, function, count, threads)
        check(status, "cuOccupancyAvailableDynamicSMemPerBlock")
        return size

    def max_potential_cluster_size(self, config, *, stream):
        """The most blocks that a cluster can have with this configuration."""
        return self.ask_about_clusters(config, stream, True)

    def max_active_clusters(self, config, *, stream):
        """The number of such clusters that the device holds."""
        return self.ask_about_clusters(config, stream, False)

    cdef int ask_about_clusters(self, object config, object stream, bint size) except -1:
        cdef cydriver.CUlaunchConfig native
        cdef cydriver.CUlaunchAttribute[MAX_LAUNCH_ATTRIBUTES] attributes
        cdef int answer = 0
        if not isinstance(config, LaunchConfig):
            raise TypeError(f"config must be a LaunchConfig, got {type(config).__name__}")
        fill_launch(<LaunchConfig>config, &native, attributes)
        cdef Stream held = share_stream(as_stream(stream))
        cdef cydriver.CUfunction function = self.function_with(native.sharedMemBytes)
        native.hStream = held._pointer
        with nogil:
            if size:
                status = cydriver.cuOccupancyMaxPotentialClusterSize(&answer, function, &native)
                check(status, "cuOccupancyMaxPotentialClusterSize")
            else:
                status = cydriver.cuOccupancyMaxActiveClusters(&answer, function, &native)
                check(status, "cuOccupancyMaxActiveClusters")
        return answer

    def __copy__(self):
        return KernelOccupancy(self.kernel)
