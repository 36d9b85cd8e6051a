"""What a process does around its calls: imports, private names, forks and ordering."""

from peer.probe import NO_DRIVER, STAND_IN, listed

_ANYWHERE = """
imported_by('cuda.core') & {'numpy', 'cuda.pathfinder'}
find_module('cuda.bindings.`=cudla | checked | _internal.utils | _internal.cudla`')
find_module('cuda.core.`=_utils.cuda_utils | _utils.version`')
Path(driver.__file__).with_name('`=cydriver.pxd | driver.pxd`').exists()
hasattr(driver.CUipcMemHandle(), 'reserved')
hasattr(nvml, '`=device_get_temperature | gpm_metrics_get`')
in_forked_child(lambda: (LEGACY_DEFAULT_STREAM.close(), LEGACY_DEFAULT_STREAM.is_closed)[1])
stream.sync(); in_forked_child(lambda: driver.cuDeviceGetCount() and 'reached')
launch(stream, config, kernel, `=view | Interface(other)`, np.int32(5)), read(other)
"""

_STAND_IN = """
other.fill(1, stream=stream); driver_log(); other.fill(2, stream=second_stream); len(driver_log())
other.fill(1, stream=second_stream); driver_log(); other.close(stream); 'waits' in str(driver_log())
other.fill(1, stream=stream); driver_log(); other.__dlpack__(stream=int(second_stream.handle)); len(driver_log())
launch(building, config, kernel, other, np.int32(5)); g = building.end_building().complete(); address = int(other.handle); other.close();
  device.sync(); driver.cuPointerGetAttributes(1, [driver.CUpointer_attribute(2)], address)
far = DeviceMemoryResource(1, {}).allocate(16, stream=stream); launch(stream, config, kernel, far, np.int32(5))
"""

_WITHOUT_A_DRIVER = """
repr(ObjectCode.from_ptx(b'x'))[:11]
LaunchConfig(grid=2, cluster=2, block=1).cluster
"""


def probes(ask):
    yield from listed(_ANYWHERE)
    yield from listed(_STAND_IN, STAND_IN)
    yield from listed(_WITHOUT_A_DRIVER, NO_DRIVER)
