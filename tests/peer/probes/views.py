"""StridedMemoryView, DLPack, the array interfaces and tensor maps."""

from peer.probe import listed

_ARRAYS = " | ".join(
    [
        *(
            "host",
            "host.T",
            "host[::-1]",
            "host[:, ::2]",
            "host[:1]",
            "host[:, :1]",
            "host[:0]",
            "host[:, :0]",
        ),
        *("np.array(1)", "np.zeros(0)", "np.zeros((1, 1, 1))", "np.broadcast_to(1, (2, 3))"),
        *(
            f"np.zeros(2, {code!r})"
            for code in [
                "?",
                "i1",
                "u2",
                "i8",
                "f2",
                "f8",
                "c8",
                "c16",
                ">i4",
                "M8[s]",
                "S3",
                "U2",
                "O",
                "i4,f4",
                "g",
            ]
        ),
        *(
            "np.zeros(3, 'i4,i2')['f0']",
            "np.ma.array([1, 2])",
            "np.int32(1)",
            "[1]",
            "None",
            "b'a'",
        ),
    ]
)

_VIEWS = f"""
StridedMemoryView.from_dlpack(`={_ARRAYS}`, -1)
StridedMemoryView.from_array_interface(`={_ARRAYS}`)
StridedMemoryView.from_any_interface(`host | HostInterface(host) | Interface(buffer) | buffer | pinned | managed | view`, `-1`)
StridedMemoryView.from_any_interface(`=host | buffer | Interface(buffer) | pinned | np.from_dlpack(pinned)`)
StridedMemoryView.from_dlpack(`=host | buffer | Interface(buffer) | np.from_dlpack(pinned) | managed`)
StridedMemoryView.from_dlpack(buffer, `=-1 | 0 | 1 | int(stream.handle) | stream.handle | stream | 'x' | 1.5 | -2`)
StridedMemoryView.from_cuda_array_interface(`Interface(buffer) | host`, `=-1 | None | 1 | int(stream.handle) | 'x'`)
StridedMemoryView.from_cuda_array_interface(Interface(buffer, `=version=3 | version=2 | version=... | shape=... | typestr=... | data=...
  | strides=... | strides=(4, 16) | strides=(16, 4) | strides=(3, 5) | strides=(4,) | strides=[16, 4] | shape=[4, 4] | shape=()
  | shape=(0,) | shape=(-1,) | shape=(0,), data=(0, False) | data=(0, False) | data=(int(buffer.handle), True) | mask=host | mask=None
  | typestr='|b1' | typestr='>i4' | typestr='x' | typestr='|V4', descr=[('a', '<i2'), ('b', '<i2')] | typestr='|V4'
  | stream=None | stream=1 | stream=2 | stream=0 | stream=int(stream.handle) | stream='x'`), 1)
StridedMemoryView.from_array_interface(HostInterface(host, `=version=3 | version=2 | mask=host | data=None | strides=(3, 5) | shape=...`))
p = Producer(host.ctypes.data, `=(4, 6) | () | (0,) | (-1,)`, `=None | (1, 4)`, `=major=1 | flags=1 | flags=2 | major=2 | device_type=4
  | device_type=3 | device_type=2, device_id=99 | byte_offset=4 | lanes=2 | bits=4 | code=4, bits=16 | code=3 | code=6, bits=8 | data=None`);
  v = device and StridedMemoryView.from_dlpack(p, -1); v.shape, v.strides, v.ptr - host.ctypes.data, v.device_id, v.readonly, v.dtype
p = Producer(host.ctypes.data, (4,)); v = StridedMemoryView.from_dlpack(p, -1); before = p.deleted; del v; before, p.deleted
p = Producer(int(buffer.handle), (4,), device_type=`=2 | 13 | 3`); StridedMemoryView.from_dlpack(p, `=1 | -1 | 2`); p.streams
warned(lambda: StridedMemoryView(host, -1)), StridedMemoryView(host, -1), StridedMemoryView()
host_view.exporting_obj is host, host_view.ptr == host.ctypes.data, repr(host_view)[:22]
StridedMemoryView.from_buffer(`buffer`, `(4, 4) | (99, 99) | (0, 4)`, `(4, 1) | (1, 4) | (-4, 1) | (0, 0) | (1,)`,
  itemsize=`=None | 4 | 2 | 0 | 'x'`, dtype=`np.dtype('i4') | np.int32 | 'i4'`, is_readonly=`False`)
StridedMemoryView.from_buffer(buffer, `=(4, 4) | () | (0,) | (1, 1)`, itemsize=`4 | 3`)
host_view.view() is host_view, host_view.view(dtype=`np.dtype('f4') | np.float32 | np.dtype('i2')`)
host_view.view(`host_view._layout.reshaped((24,)) | Layout.dense((99,), 4) | Layout.dense((4,), 2) | host_view._layout[1:]`)
host_view.view(host_view._layout[1:]).ptr - host_view.ptr, host_view.view(host_view._layout.repacked(8), np.dtype('i8'))
view.copy_from(view, stream)
view.copy_to(view, stream)
tensor_in(`=view | host_view | StridedMemoryView.from_dlpack(host.T, -1) | StridedMemoryView.from_dlpack(np.array(1), -1)
  | StridedMemoryView.from_dlpack(host[:0], -1) | StridedMemoryView.from_array_interface(host) | StridedMemoryView.from_buffer(buffer, (4,), itemsize=4)
  | StridedMemoryView.from_cuda_array_interface(Interface(buffer), -1) | StridedMemoryView.from_buffer(pinned, (4,), dtype=np.dtype('u1'))
  | StridedMemoryView.from_array_interface(np.zeros(2, '>i4')) | StridedMemoryView.from_array_interface(np.zeros(2, 'i4,f4'))`.__dlpack__(
  stream=`=None | -1 | 1 | 'x'`, max_version=`(1, 0) | (0, 8)`, dl_device=`=None | (2, 0) | (1, 0)`, copy=`=None | True | False`))
tensor_in(StridedMemoryView.from_buffer(buffer, (4,), dtype=np.dtype('u1'), is_readonly=True).__dlpack__(max_version=`=(1, 0) | None`))
view.__dlpack_device__(), host_view.__dlpack_device__(), np.from_dlpack(host_view)
exchange(StridedMemoryView, `=1 | 3`, `=host_view | host | 0`, `=at | 0`)
exchange(StridedMemoryView, 3, `=host_view | view`, at), scratch[8:24]
exchange(StridedMemoryView, 2, `=0, at | at, 0`)
exchange(StridedMemoryView, 4, 2, 0, `=at | 0`), written(scratch)
exchange(StridedMemoryView, 0, `=0, at | at, 0`, 0, 0)
args_viewable_as_strided_memory(`(0,) | (1,) | (5,)`)(lambda a, b: (type(a).__name__ == 'ndarray', type(b)))(host, host)
args_viewable_as_strided_memory((0,))(lambda a: a.view(`-1`))(`host`)
"""

_TENSOR_MAPS = """
TensorMapDescriptorOptions(`(4, 4)`, `(1, 1)`, `=None | 'x'`, `=**{} | swizzle=1 | interleave=None | oob_fill='x'`)
m = view.as_tensor_map(`(4, 4) | (4,) | (4, 3) | (0, 4) | (4, 999)`, element_strides=`(1, 1) | (9, 1)`,
  data_type=`=None | np.float32 | np.dtype('i4') | 'f4' | np.int8 | np.complex64 | 1.5`); m
view.as_tensor_map(`=None | (4, 4)`, options=`TensorMapDescriptorOptions((4, 4)) | {'box_dim': (4, 4)}`)
view.as_tensor_map((4, 4), `=swizzle=None | swizzle=1 | interleave='x' | l2_promotion=1 | oob_fill=1`)
StridedMemoryView.from_any_interface(buffer, -1).as_tensor_map((`=16 | 4 | 3`,), data_type=`=np.float32 | np.uint8 | None | np.float64`)
StridedMemoryView.from_buffer(buffer, `=(2, 2, 2, 1, 1, 4) | () | (0, 4) | (4, 3) | (4, 4), (1, 4)`, dtype=np.dtype('i4')).as_tensor_map((4, 4))
device and host_view.as_tensor_map((4, 4))
view.as_tensor_map((4, 4)).replace_address(`other | view | host | device.allocate(16, stream=stream)`)
"""


def probes(ask):
    yield from listed(_VIEWS)
    yield from listed(_TENSOR_MAPS)
