# The emulated device runs PTX, which a cubin keeps only if it is made with line information.
# So while that device is chosen, NVRTC and nvJitLink are given -lineinfo.

ctypedef int (*TakesOptions)(void*, int, const char**) noexcept nogil

cdef TakesOptions compile_program = NULL
cdef TakesOptions create_link = NULL


cdef bint is_emulated() noexcept nogil:
    cdef const char* device = getenv("CUDA_PYTHON_DEVICE")
    return device != NULL and strcmp(device, "cpu") == 0


cdef bint gives_lines(const char* option) noexcept nogil:
    while option[0] == b"-":
        option += 1
    return not (
        strcmp(option, "lineinfo") and strcmp(option, "generate-line-info")
        and strcmp(option, "device-debug") and strcmp(option, "G") and strcmp(option, "g")
    )


cdef int call_with_lines(TakesOptions function, void* first, int count, const char** options) noexcept nogil:
    cdef int index, status
    if not is_emulated() or count < 0 or (count and options == NULL):
        return function(first, count, options)
    for index in range(count):
        if options[index] == NULL or gives_lines(options[index]):
            return function(first, count, options)
    cdef const char** extended = <const char**>malloc((<size_t>count + 1) * sizeof(char*))
    if extended == NULL:
        return function(first, count, options)
    for index in range(count):
        extended[index] = options[index]
    extended[count] = "-lineinfo"
    status = function(first, count + 1, extended)
    free(extended)
    return status


cdef int compile_with_lines(void* program, int count, const char** options) noexcept nogil:
    return call_with_lines(compile_program, program, count, options)


cdef int link_with_lines(void* handle, int count, const char** options) noexcept nogil:
    return call_with_lines(create_link, handle, count, options)


cdef void* adapted_to_emulator(Symbol* symbol, void* address) noexcept nogil:
    """The device may be chosen after the first compile, so these two are always wrapped."""
    global compile_program, create_link
    if strcmp(symbol.name, "nvrtcCompileProgram") == 0:
        compile_program = <TakesOptions>address
        return <void*>compile_with_lines
    if strcmp(symbol.name, "nvJitLinkCreate") == 0:
        create_link = <TakesOptions>address
        return <void*>link_with_lines
    return address
