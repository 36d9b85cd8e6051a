"""Opaque arrays, mipmaps, textures and surfaces."""

from peer.probe import listed

_TEXTURES = """
device.create_opaque_array(OpaqueArrayOptions(`(4, 4) | (4,) | (4, 4, 4) | (4, 4, 4, 4) | (0, 4) | (2**30, 2**30)`,
  `'uint8' | 'f4' | ArrayFormatType.FLOAT16 | np.float32 | np.dtype('i2') | np.float64 | driver.CUarray_format(1)`, `1 | 2 | 3 | 4`, `False`))
device.create_opaque_array(`OpaqueArrayOptions((4,), 'uint8', 1) | dict(shape=(4,), format='uint8', num_channels=1)`)
OpaqueArrayOptions([4], 'uint8', 1), MipmappedArrayOptions([4], np.uint8, 1, 1), TextureObjectOptions()
array.copy_from(`buffer | np.zeros(256, 'u1') | bytes(256) | np.zeros(8, 'u1') | np.zeros(512, 'u1') | np.zeros(512, 'u1')[::2]`, stream=`stream`);
  array.copy_to(other, stream=stream); read(other)
array.copy_from(buffer, stream=stream); target = `other | np.zeros(256, 'u1') | bytearray(256) | bytes(256) | bytearray(8)`;
  array.copy_to(target, stream=`stream`) is target, device.sync()
array.close(); array.close(); array, repr(array)[:11]
closed(array).`=copy_from(buffer, stream=stream) | copy_to(buffer, stream=stream)`
array.__enter__() is array, array.__exit__(None, None, None), array.is_closed
device.create_mipmapped_array(MipmappedArrayOptions(`(8, 8)`, `'uint8'`, `1`, `2 | 99`, `False`))
device.create_mipmapped_array(`MipmappedArrayOptions((8,), 'uint8', 1, 1)`)
mipmap.get_level(`1 | 2`)
level = mipmap.get_level(0); mipmap.close(); mipmap, level.shape, attempt(mipmap.get_level, 0)
ResourceDescriptor.from_opaque_array(`array | mipmap | closed(array)`)
ResourceDescriptor.from_mipmapped_array(`mipmap | array | closed(mipmap)`)
ResourceDescriptor.from_linear(`buffer`, format=`'float32'`, num_channels=`1 | 3`, size_bytes=`64 | 6 | 999`)
ResourceDescriptor.from_pitch2d(`buffer`, format=`'uint8'`, num_channels=`1`, width=`8 | 99`, height=`2 | 99`, pitch_bytes=`32`)
device.create_texture_object(resource=`resource | array`, options=`TextureObjectOptions() | {}`)
device.create_texture_object(resource=ResourceDescriptor.`=from_mipmapped_array(mipmap) | from_linear(buffer, format='uint8', num_channels=1)`)
device.create_texture_object(resource=resource, options=TextureObjectOptions(
  address_mode=`'wrap' | ('wrap', 'clamp') | ['wrap'] | () | ('wrap',) * 4 | ('x',) | AddressModeType.MIRROR`, filter_mode=`'point' | 'linear'`,
  read_mode=`'element_type'`, normalized_coords=`False`, srgb=`False`, disable_trilinear_optimization=`False`, seamless_cubemap=`=False | None`,
  max_anisotropy=`0`, mipmap_filter_mode=`'point'`, mipmap_level_bias=`0.0`, min_mipmap_level_clamp=`0.0`, max_mipmap_level_clamp=`0.0`,
  border_color=`(0, 0, 0, 1) | (0, 0)`)).is_closed
TextureObjectOptions(`='wrap' | ['wrap', 'clamp']`, 'linear', border_color=`=None | [0, 0, 0, 1]`)
resource; array.close(); device.`=create_texture_object | create_surface_object`(resource=resource)
t = device.create_texture_object(resource=resource); t.close(); t.close(); t
device.create_surface_object(resource=`resource | array | ResourceDescriptor.from_mipmapped_array(mipmap)
  | ResourceDescriptor.from_opaque_array(mipmap.get_level(0)) | ResourceDescriptor.from_linear(buffer, format='uint8', num_channels=1)`)
s = device.create_surface_object(resource=resource); s.__enter__() is s, s.close(), s
"""


def probes(ask):
    yield from listed(_TEXTURES)
