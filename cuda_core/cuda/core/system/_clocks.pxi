# Clocks and performance states.

cdef enum:
    PSTATE_COUNT = 16
    UTILIZATION_DOMAINS = 8

cdef object EVENT_REASONS = Codes(ClocksEventReasons, [0, *[1 << bit for bit in range(11)]])
cdef object CLOCK_IDS = Codes(ClockId, [0, 3]), CLOCK_TYPES = Codes(ClockType)


cdef tuple dynamic_pstates(Gpu gpu):
    cdef cynvml.nvmlGpuDynamicPstatesInfo_t found
    cdef int index
    memset(&found, 0, sizeof(found))
    with nogil:
        status = cynvml.nvmlDeviceGetDynamicPstatesInfo(gpu, &found)
    check(status, "nvmlDeviceGetDynamicPstatesInfo")
    return tuple([
        record(_records.GpuDynamicPstatesUtilization, {
            "is_present": found.utilization[index].bIsPresent != 0,
            "percentage": found.utilization[index].percentage,
            "inc_threshold": found.utilization[index].incThreshold,
            "dec_threshold": found.utilization[index].decThreshold,
        })
        for index in range(UTILIZATION_DOMAINS)
    ])


cdef class ClockInfo(OfGpu):
    """One clock of a device. A performance state is from 0, the fastest, to 15."""

    cdef cynvml.nvmlClockType_t kind

    def get_current_mhz(self, clock_id="current"):
        """Return the clock's speed."""
        cdef cynvml.nvmlClockId_t which = code_of(CLOCK_IDS, clock_id)
        cdef unsigned int speed = 0
        with nogil:
            status = cynvml.nvmlDeviceGetClock(self.gpu, self.kind, which, &speed)
        check(status, "nvmlDeviceGetClock")
        return speed

    def get_max_mhz(self):
        """Return the highest speed."""
        return nvml.device_get_max_clock_info(self._handle, <int>self.kind)

    def get_max_customer_boost_mhz(self):
        """Return the highest boosted speed that the board's maker allows."""
        return nvml.device_get_max_customer_boost_clock(self._handle, <int>self.kind)

    def get_min_max_clock_of_pstate_mhz(self, pstate):
        """Return the lowest and the highest speed in a performance state."""
        state = checked_index("P-state", pstate, PSTATE_COUNT)
        return nvml.device_get_min_max_clock_of_p_state(self._handle, <int>self.kind, state)

    def get_offsets(self, pstate):
        """Return the offset in a performance state."""
        state = checked_index("P-state", pstate, PSTATE_COUNT)
        found = function_from("12.5", "device_get_clock_offsets")(self._handle, <int>self.kind, state)
        return _records.ClockOffsets(
            found.clock_offset_m_hz, found.min_clock_offset_m_hz, found.max_clock_offset_m_hz
        )
