# How a texture turns coordinates into values.


cdef dict ADDRESS_MODES = {
    AddressModeType.WRAP: cydriver.CU_TR_ADDRESS_MODE_WRAP,
    AddressModeType.CLAMP: cydriver.CU_TR_ADDRESS_MODE_CLAMP,
    AddressModeType.MIRROR: cydriver.CU_TR_ADDRESS_MODE_MIRROR,
    AddressModeType.BORDER: cydriver.CU_TR_ADDRESS_MODE_BORDER,
}
cdef dict FILTER_MODES = {
    FilterModeType.POINT: cydriver.CU_TR_FILTER_MODE_POINT,
    FilterModeType.LINEAR: cydriver.CU_TR_FILTER_MODE_LINEAR,
}
cdef dict READ_FLAGS = {ReadModeType.ELEMENT_TYPE: cydriver.CU_TRSF_READ_AS_INTEGER, ReadModeType.NORMALIZED_FLOAT: 0}


cdef inline int number_for(dict numbers, object kind, object value, str name) except -1:
    return numbers[value if type(value) is kind else as_member(kind, value, name)]


cdef float as_real(object value, str name) except? -1:
    if type(value) is not float and not hasattr(value, "__float__"):
        raise TypeError(f"{name} must be a number, got {type(value).__name__}")
    return float(value)


cdef int describe_sampling(object options, ResourceDescriptor covered, cydriver.CUDA_TEXTURE_DESC* found) except -1:
    cdef int axis
    memset(found, 0, sizeof(found[0]))
    given = options.address_mode
    try:
        modes = [given] if isinstance(given, str) else list(given)
    except TypeError:
        got = type(given).__name__
        raise TypeError(f"address_mode takes one mode, or a tuple with one for each axis, not {got}") from None
    if not 1 <= len(modes) <= 3:
        raise ValueError(f"address_mode must have 1, 2 or 3 entries, got {len(modes)}")
    for axis in range(3):
        mode = number_for(ADDRESS_MODES, AddressModeType, modes[min(axis, len(modes) - 1)], "address_mode")
        found.addressMode[axis] = <cydriver.CUaddress_mode>mode
    found.filterMode = filter_mode(options.filter_mode, "filter_mode")
    found.mipmapFilterMode = filter_mode(options.mipmap_filter_mode, "mipmap_filter_mode")
    found.flags = number_for(READ_FLAGS, ReadModeType, options.read_mode, "read_mode")
    if options.normalized_coords:
        found.flags |= cydriver.CU_TRSF_NORMALIZED_COORDINATES
    if options.srgb:
        found.flags |= cydriver.CU_TRSF_SRGB
    if options.disable_trilinear_optimization:
        found.flags |= cydriver.CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION
    if options.seamless_cubemap:
        found.flags |= cydriver.CU_TRSF_SEAMLESS_CUBEMAP
    found.maxAnisotropy = as_integer(options.max_anisotropy, "max_anisotropy", 0, 32)
    found.mipmapLevelBias = as_real(options.mipmap_level_bias, "mipmap_level_bias")
    found.minMipmapLevelClamp = as_real(options.min_mipmap_level_clamp, "min_mipmap_level_clamp")
    found.maxMipmapLevelClamp = as_real(options.max_mipmap_level_clamp, "max_mipmap_level_clamp")
    if options.border_color is not None:
        color = as_list(options.border_color, "border_color", "numbers")
        if len(color) != 4:
            raise ValueError(f"border_color is (red, green, blue, alpha), not {len(color)} numbers")
        found.borderColor = [as_real(each, "border_color") for each in color]
        store_integer_border(found, color, covered)
    return 0


cdef int store_integer_border(cydriver.CUDA_TEXTURE_DESC* found, object color, ResourceDescriptor covered) except -1:
    """Where texels are read as integers, the driver takes the bits of each float for one."""
    elements = covered if isinstance(covered.source, Buffer) else covered.source
    cdef int channel, bits = 8 * FORMATS[elements.format][1]
    cdef bint has_border = any([found.addressMode[axis] == cydriver.CU_TR_ADDRESS_MODE_BORDER for axis in range(3)])
    cdef bint is_exact = found.flags & cydriver.CU_TRSF_READ_AS_INTEGER or bits == 32
    if not (has_border and is_exact and "int" in elements.format):
        return 0
    lowest = 0 if "uint" in elements.format else -(<object>1 << bits - 1)
    for channel in range(elements.num_channels):
        value = float(color[channel])
        if isnan(value) or 0 < abs(value) < FLT_MIN:  # The caller has cast the bits already.
            continue
        if not (value.is_integer() and 0 <= value - lowest < <object>1 << bits):
            raise ValueError(f"border_color has {color[channel]}, which the format {elements.format} cannot hold")
        (<uint32_t*>found.borderColor)[channel] = int(value) & 0xFFFFFFFF
    return 0


cdef inline cydriver.CUfilter_mode filter_mode(object value, str name) except *:
    return <cydriver.CUfilter_mode>number_for(FILTER_MODES, FilterModeType, value, name)
