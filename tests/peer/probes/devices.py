"""Devices, contexts, streams, events, host functions and green contexts."""

from peer.probe import STAND_IN, listed

_DEVICES = """
device and Device(`0 | device | 99`).device_id
device and Device(), int(device), device == Device(0), device == 0, hash(device) == hash(Device(0)), repr(device)
device.properties
device.compute_capability.major, device.compute_capability.minor, tuple(device.compute_capability)
kinds(Device.get_all_devices(), 0), pickle.loads(pickle.dumps(device)) is device, weakref.ref(device)() is device
device.can_access_peer(`device`)
device.sync(), device.set_current()
device.set_current(`device.context`)
context = device.context; device.set_current(context) is context, device.context is context
device.set_current(green); device.set_current(device.context) is green
first = device.context; previous = device.set_current(green); device.set_current(previous) is green, previous == first
device.set_current(closed(green))
device.set_current(green); green.close()
device.context, device.context == device.context, hash(device.context) == hash(device.context), repr(device.context)[:8]
device.context.create_stream()
device.context.close()
old = device.memory_resource; r = attempt(put, device, 'memory_resource', `pool`); device.memory_resource = old; kinds(r, 0)
device and device.to_system_device().index
`=Context | Stream | Event | Kernel | Buffer | DeviceResources | SMResource | WorkqueueResource | Graph | GraphBuilder
  | GraphicsResource | OpaqueArray | MipmappedArray | TextureObject | SurfaceObject | ResourceDescriptor
  | TensorMapDescriptor | GraphCondition`()
pickle.dumps(`=stream | event | device.context | buffer | pool | definition | builder | kernel | array | view`)
[weakref.ref(each)() is each for each in (stream, event, buffer, kernel, module, config, program, definition, node)]
put(`=stream | event | device | buffer | kernel | config`, 'extra', 1)
Host(`0`), Host(), Host.numa_current(), Host(1) is Host(1), Host(1) == Host(2), repr(Host(1)), copy.copy(Host(1))
Host(`=None | 1`, is_numa_current=`True`)
StreamOptions(), EventOptions(), ContextOptions([]), SMResourceOptions(), WorkqueueResourceOptions()
repr(StreamOptions()), repr(EventOptions()), StreamOptions() == StreamOptions(), dataclasses.asdict(EventOptions())
"""

_STREAMS = """
device.create_stream(options=`StreamOptions() | {'priority': 0} | {'absent': 1} | EventOptions() | {}`)
device.create_stream(options=StreamOptions(`True`, `0 | -99`))
device.create_stream(`stream | StreamOptions()`)
device.create_stream(Foreign(stream), StreamOptions())
device.create_stream(Foreign(answer=`=(0, 0) | (0, 1) | (1, 0) | (0,) | (0, 0, 0) | [0, 0] | None | 0 | (0, None) | (0, 'x') | (0, -1)`))
Stream.from_handle(`int(stream.handle) | stream.handle | 0 | 2 | -1`).__cuda_stream__()[0]
wrapped = Stream.from_handle(int(stream.handle)); wrapped, wrapped == stream, hash(wrapped) == hash(stream)
stream.sync(), stream == stream, stream == second_stream, stream == 1, stream.__cuda_stream__() == (0, int(stream.handle))
stream.context == device.context, stream.device is device, repr(stream)[:15]
device and (LEGACY_DEFAULT_STREAM, PER_THREAD_DEFAULT_STREAM, device.default_stream is LEGACY_DEFAULT_STREAM)
stream.close(); stream.close(); stream
closed(stream).`=sync() | record() | wait(event) | create_graph_builder() | __cuda_stream__()`
closed(stream) == closed(second_stream)
stream.wait(`event | second_stream | Foreign(second_stream) | closed(second_stream) | second_stream.handle`)
stream.record(`event`) is event
stream.record(options=`EventOptions() | {'timing_enabled': True} | StreamOptions()`)
stream.record(event, EventOptions(timing_enabled=True)).is_timing_enabled
e = stream.record(options=EventOptions(`False`, `False`, `False`)); e.sync(); e
stream.record(options=EventOptions(timing_enabled=True, ipc_enabled=True))
device.create_event(`EventOptions() | {'blocking_sync': True} | EventOptions(ipc_enabled=True)`)
event.sync(), event.is_done, event == event, event == stream.record(), hash(event) == hash(event), repr(event)[:14]
event.close(); event.close(); event
closed(event).sync()
timed = EventOptions(timing_enabled=True); a, b = stream.record(None, timed), stream.record(None, timed); b.sync();
  type(b - `a | event | device.create_event(timed) | closed(a)`)
event - event
event + event
event.ipc_descriptor
e = stream.record(options=EventOptions(ipc_enabled=True)); d = e.ipc_descriptor; type(d), pickle.loads(pickle.dumps(d)) == d
stream.record(stream.record(options=EventOptions(ipc_enabled=True)))
device and Event.from_ipc_descriptor(`=None | 'x' | b'x' * 64`)
host_launch(`stream`, `lambda: calls.append(1)`); device.sync(); calls
host_launch(stream, lambda: calls.append(1), user_data=`=None | 1 | b'a'`); stream.sync(); calls
f = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda p: calls.append(p if (p or 0) < 99 else ctypes.string_at(p, 1)));
  host_launch(stream, f, user_data=`=7 | None | b'a' | bytearray(b'a') | 'a' | 1.5 | True | np.int8(7) | -2**70`); stream.sync(); calls
host_launch(stream, ctypes.CFUNCTYPE(`=ctypes.c_int, ctypes.c_void_p | None | None, ctypes.c_int`)(lambda *a: 0)); stream.sync()
a = np.zeros(4, 'u1'); b = np.ones(4, 'u1');
  host_launch(stream, core.HOST_COPY_FN, user_data=pack_host_copy_args(a.ctypes.data, b.ctypes.data, 4)); stream.sync(); a
pack_host_copy_args(`8`, `16`, `4`)
"""

_GREEN = """
device.resources, sms, stream.resources.sm.sm_count, device.context.resources.sm.sm_count
groups, rest = sms.split(`SMResourceOptions(count=16) | {'count': 16}`, dry_run=`False`); groups, rest
sms.split(SMResourceOptions(count=`16 | [16, 16] | (16, 32) | [] | [None] | [16, -1] | 9999`))
sms.split(SMResourceOptions(16, `=None | 8 | [8] | -1 | 'x'`, `=None | 8 | [8] | -1`, `False`))
sms.split(SMResourceOptions([16, 16], `=[8, 8] | [8] | 8`))
sms.split(SMResourceOptions(16), dry_run=True)[0][0].split(SMResourceOptions(8))
device.create_context(ContextOptions(sms.split(SMResourceOptions(16), dry_run=True)[0]))
device.create_context(`ContextOptions([sms]) | {'resources': [sms]}`)
device.create_context(ContextOptions(`[sms] | sms | [sms, device.resources.workqueue]`))
green, green.resources.sm.sm_count, green == device.context, green.create_stream().context == green
green.create_stream(`StreamOptions() | StreamOptions(nonblocking=False)`)
green.close(); green.close(); green
closed(green).create_stream()
w = device.resources.workqueue; w.configure(`WorkqueueResourceOptions() | {}`); w
w = device.resources.workqueue; w.configure(WorkqueueResourceOptions(`'green_ctx_balanced' | 'device_ctx'`, `2`)); w
"""

_TWO_DEVICES = """
device.can_access_peer(1)
Device(1).set_current(device.context)
second = Device(1); second.set_current(); s = device.create_stream(); s.device, Device()
context = device.context; second = Device(1); second.set_current(); device.set_current(context) == second.context
"""
_CHECKPOINTS = """
checkpoint.Process(`7`).pid
p = checkpoint.Process(os.getpid()); device and (p.state, type(p.restore_thread_id))
p = checkpoint.Process(os.getpid()); device and p.lock(`0`); state = p.state; p.unlock(); state, p.state
p = checkpoint.Process(os.getpid()); device and p.lock(); p.checkpoint(); state = p.state;
  r = attempt(p.restore, `=None | {} | 1 | {'x': 'y'} | {device.uuid: device.uuid}`); r and p.restore(); p.unlock(); state, r
device and checkpoint.Process(os.getpid()).`=unlock | checkpoint | restore`()
"""


def probes(ask):
    for text in _DEVICES, _STREAMS, _GREEN:
        yield from listed(text)
    for text in _TWO_DEVICES, _CHECKPOINTS:
        yield from listed(text, STAND_IN)
