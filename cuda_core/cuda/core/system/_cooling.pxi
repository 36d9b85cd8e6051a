# Coolers and temperatures.

cdef enum:
    MOST_SENSORS = 3
    GPU_DIE = 0  # an nvmlTemperatureSensors_t

cdef object COOLER_SIGNALS = Codes(CoolerControl, [1, 2]), COOLER_TARGETS = Codes(CoolerTarget, [1, 2, 4, 8])
cdef object THRESHOLDS = Codes(TemperatureThresholds), CONTROLLERS = Codes(ThermalController, [*range(1, 18), -1])
cdef object THERMAL_TARGETS = Codes(ThermalTarget, [0, 1, 2, 4, 8, 9, 10, 11, 15])


cdef object read_cooler(Gpu gpu):
    found = function_from("12.8", "device_get_cooler_info")(<uintptr_t>gpu)
    signal = member_or(COOLER_SIGNALS, found.signal_type, None)
    return record(_records.CoolerInfo, {"signal_type": signal, "target": members_in(COOLER_TARGETS, found.target)})


cdef class Temperature(OfGpu):
    """A device's temperatures, in degrees Celsius."""

    def get_sensor(self):
        """Return the temperature of the GPU's die."""
        # Its successor needs CUDA 12.8.
        cdef unsigned int degrees = read_number_of(
            <GetNumberOf>cynvml.nvmlDeviceGetTemperature, self.gpu, GPU_DIE, "nvmlDeviceGetTemperature"
        )
        return <int>degrees

    def get_threshold(self, threshold_type):
        """Return a threshold. From Ada on, prefer the DEV_TEMPERATURE_ fields of `FieldId`."""
        threshold = code_of(THRESHOLDS, threshold_type)
        return nvml.device_get_temperature_threshold(self._handle, threshold)

    @property
    def margin(self):
        """How far the GPU is from slowing down."""
        return int(function_from("12.8", "device_get_margin_temperature")(self._handle))

    def get_thermal_settings(self, sensor_index):
        """Return the sensors for a target, or for `ThermalTarget.ALL`."""
        cdef unsigned int index, target = code_of(THERMAL_TARGETS, sensor_index)
        cdef cynvml.nvmlGpuThermalSettings_t found
        memset(&found, 0, sizeof(found))
        with nogil:
            status = cynvml.nvmlDeviceGetThermalSettings(self.gpu, target, &found)
        check(status, "nvmlDeviceGetThermalSettings")
        return tuple([
            record(_records.ThermalSensor, {
                "controller": member_or(CONTROLLERS, <int>found.sensor[index].controller, ThermalController.UNKNOWN),
                "default_min_temp": found.sensor[index].defaultMinTemp,
                "default_max_temp": found.sensor[index].defaultMaxTemp,
                "current_temp": found.sensor[index].currentTemp,
                "target": member_or(THERMAL_TARGETS, <int>found.sensor[index].target, ThermalTarget.NONE),
            })
            for index in range(min(found.count, <unsigned int>MOST_SENSORS))
        ])
