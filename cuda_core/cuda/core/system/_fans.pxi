# Fans.

cdef object FAN_POLICIES = Codes(FanControlPolicy)


cdef class FanInfo(OfGpu):
    """One fan of a device. Speeds are percentages of its full speed."""

    cdef unsigned int fan

    @property
    def speed(self):
        """The speed. Setting it, which needs root, turns automatic control off."""
        return read_number_of(cynvml.nvmlDeviceGetFanSpeed_v2, self.gpu, self.fan, "nvmlDeviceGetFanSpeed_v2")

    @speed.setter
    def speed(self, speed):
        nvml.device_set_fan_speed_v2(self._handle, self.fan, speed)

    @property
    def speed_rpm(self):
        """The speed in revolutions per minute."""
        return int(function_from("12.8", "device_get_fan_speed_rpm")(self._handle, self.fan))

    @property
    def target_speed(self):
        """The speed that the driver is steering towards."""
        return read_number_of(cynvml.nvmlDeviceGetTargetFanSpeed, self.gpu, self.fan, "nvmlDeviceGetTargetFanSpeed")

    @property
    def min_max_speed(self):
        """The range that the speed may be set in."""
        return nvml.device_get_min_max_fan_speed(self._handle)

    @property
    def control_policy(self):
        """What sets the speed."""
        code = read_number_of(
            cynvml.nvmlDeviceGetFanControlPolicy_v2, self.gpu, self.fan, "nvmlDeviceGetFanControlPolicy_v2"
        )
        return member_or(FAN_POLICIES, code, None) or FAN_POLICIES.member(code)

    def set_default_speed(self):
        """Turn automatic control back on. Needs root."""
        nvml.device_set_default_fan_speed_v2(self._handle, self.fan)
