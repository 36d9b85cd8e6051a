# Counters and readings that are asked for by FieldId.

cdef dict FIELD_IDS = {int(member): member for member in FieldId}


cdef list as_requests(field_ids):
    """Pairs of a field and a scope."""
    requests = []
    for entry in as_list(field_ids, "field_ids", "FieldIds"):
        try:
            field, scope = entry if isinstance(entry, tuple) else (entry, 0)
            requests.append((field if isinstance(field, int) else operator.index(field), operator.index(scope)))
        except (TypeError, ValueError):
            raise ValueError(f"Expected a FieldId or a (FieldId, scope) pair, not {entry!r}") from None
    return requests


cdef object value_in(cynvml.nvmlFieldValue_t* found):
    """None if the field failed, or is of a type newer than this release."""
    cdef int kind = -1 if found.nvmlReturn else <int>found.valueType
    if kind == cynvml.NVML_VALUE_TYPE_DOUBLE:
        return found.value.dVal
    if kind == cynvml.NVML_VALUE_TYPE_UNSIGNED_INT:
        return found.value.uiVal
    if kind == cynvml.NVML_VALUE_TYPE_UNSIGNED_LONG:
        return found.value.ulVal
    if kind == cynvml.NVML_VALUE_TYPE_UNSIGNED_LONG_LONG:
        return found.value.ullVal
    if kind == cynvml.NVML_VALUE_TYPE_SIGNED_LONG_LONG:
        return found.value.sllVal
    if kind == cynvml.NVML_VALUE_TYPE_SIGNED_INT:
        return found.value.siVal
    # Older headers have neither the unsigned short nor its name.
    return (<unsigned short*>&found.value)[0] if kind == cynvml.NVML_VALUE_TYPE_SIGNED_INT + 1 else None


cdef object read_fields(Gpu gpu, field_ids):
    cdef list requests = as_requests(field_ids)
    cdef int index, count = len(requests)
    if count == 0:
        return _records.FieldValues()
    cdef cynvml.nvmlFieldValue_t* found = <cynvml.nvmlFieldValue_t*>calloc(count, sizeof(cynvml.nvmlFieldValue_t))
    if found == NULL:
        raise MemoryError()
    try:
        for index, (field, scope) in enumerate(requests):
            number = field if type(field) is int else number_for_driver(field)
            found[index].fieldId = as_integer(number, "a field", 0, 32)
            found[index].scopeId = as_integer(scope, "a scope", 0, 32)
        with nogil:
            status = cynvml.nvmlDeviceGetFieldValues(gpu, count, found)
        check(status, "nvmlDeviceGetFieldValues")
        return _records.FieldValues([
            record(_records.FieldValue, {
                "field_id": FIELD_IDS.get(field, field),  # A field newer than this build keeps its number.
                "scope_id": scope,
                "timestamp": found[index].timestamp,
                "latency_usec": found[index].latencyUsec,
                "_status": <int>found[index].nvmlReturn,
                "_value": value_in(&found[index]),
            })
            for index, (field, scope) in enumerate(requests)
        ])
    finally:
        free(found)


cdef int clear_fields(Gpu gpu, field_ids) except -1:
    if requests := [(number_for_driver(field), scope) for field, scope in as_requests(field_ids)]:
        nvml.device_clear_field_values(<uintptr_t>gpu, requests)
    return 0
