"""Checks that a kernel will see in an array's memory the values that the array holds."""

from cuda.core._arrays.reader cimport refuse_hidden_state, refuse_interface_mask

from cuda.core._launch.argument_values import Refusal

cdef str OR_RAW = "or pass cuda.core.raw(array)"


cdef int check_array(Parameter parameter, object value, object owner, ArrayArgument* array, Loan loan) except -1:
    if loan is None or not loan.is_plain:
        try:
            refuse_hidden_state(value, array.element & 0xFF)
            if type(owner) is tuple:
                refuse_interface_mask((<tuple>owner)[1])
        except BufferError as error:
            raise Refusal(ValueError, f"got {type(value).__name__}, but {error}") from None
        if loan is not None:
            loan.is_plain = True
    if parameter.checks_element and (array.element == 0 or array.element != parameter.usual_element):
        check_elements(parameter, value, owner, array)
    if not array.contiguous:
        raise Refusal(
            ValueError,
            "got an array that is not C-contiguous (it is transposed, reversed or has gaps): "
            f"pass a contiguous copy, {OR_RAW} if the kernel takes its strides",
        )
    if array.readonly and parameter.needs_writable:
        raise Refusal(
            ValueError,
            f"got a read-only array: pass a copy, declare the parameter const, {OR_RAW}",
        )
    if array.address & parameter.misalignment:
        raise Refusal(
            ValueError,
            f"got an array at {array.address:#x}, which is not a multiple of "
            f"{parameter.misalignment + 1} bytes: pass a copy",
        )
    return 0


cdef object element_key(object value, object owner):
    """The items' dtype or ctypes class, or None for a view that has neither."""
    if type(owner) is tuple:
        from cuda.core._arrays.dlpack_dtypes import of_interface

        return of_interface(value, owner[1])
    if type(owner) is not memoryview:
        return value.dtype
    if hasattr(key := type(value), "_length_"):
        while hasattr(key, "_length_"):
            key = key._type_
        return key
    if owner.format == "B":
        return None

    import numpy

    return numpy.asarray(owner).dtype


cdef int check_elements(Parameter parameter, object value, object owner, ArrayArgument* array) except -1:
    key = array.element or element_key(value, owner)
    if key is not None and key not in parameter.accepted:
        from cuda.core._launch import records

        element, given = parameter.type.element, records.of_key(key)
        if (reason := records.why_not_elements(element, given)) is not None:
            shape = owner[1]["shape"] if type(owner) is tuple else getattr(value, "shape", ())
            if records.fills_rows(element, given, shape):
                return 0
            advice = f"{reason}{'; ' if reason else ''}convert it to {records.dtype_name(element)}"
            raise Refusal(
                TypeError,
                f"got an array of {given.label}: {advice}, {OR_RAW} to reinterpret its memory",
            )
        parameter.accept(key)
    parameter.usual_element = array.element
    return 0
