# Splitting multiprocessors into groups, with whichever function the driver has.
# Each way gives a list with the parts of every group, and then those of the rest.

ctypedef cydriver.CUresult (*SplitStructured)(
    Part*, unsigned int, const Part*, Part*, unsigned int, GroupRequest*
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil

cdef SplitStructured split_by_requests = <SplitStructured>driver_function("cuDevSmResourceSplit")

cdef enum:
    STRUCTURED_SPLITS = 13010
    IGNORE_COSCHEDULING = 1
    FINEST_GROUP = 2


cdef bint is_several(value) except -1:
    if value is None or isinstance(value, int):
        return False
    if isinstance(value, (list, tuple)):
        return True
    if isinstance(value, (str, bytes, bytearray, dict)) or getattr(value, "ndim", 1) == 0:
        return False
    return isinstance(value, Iterable)


cdef list column(options, str name, counts):
    """An option's value for each group. `counts` is None if one group was asked for without a sequence."""
    value = getattr(options, name)
    if not is_several(value):
        return [value] * (1 if counts is None else len(counts))
    if counts is None:
        raise ValueError(f"{name} is for several groups: give count for each of them too")
    if len(values := list(value)) != len(counts):
        raise ValueError(f"{name} has length {len(values)}, expected {len(counts)}")
    return values


cdef inline unsigned int as_request(value, str name) except? 1:
    """0 leaves the number to the driver."""
    return 0 if value is None else as_integer(value, name, 0, 32)


cdef bytearray requests_of(options):
    """A GroupRequest for each group."""
    count = options.count
    cdef list counts = list(count) if is_several(count) else None
    if counts is not None and not counts:
        raise ValueError("count must not be empty")
    coscheduled = column(options, "coscheduled_sm_count", counts)
    preferred = column(options, "preferred_coscheduled_sm_count", counts)
    backfill = column(options, "backfill", counts)
    requests = zeroed(len(backfill) * sizeof(GroupRequest))
    cdef GroupRequest* groups = <GroupRequest*><char*>requests
    cdef Py_ssize_t index
    for index, each in enumerate(counts or [count]):
        groups[index].smCount = as_request(each, "count")
        groups[index].coscheduledSmCount = as_request(coscheduled[index], "coscheduled_sm_count")
        groups[index].preferredCoscheduledSmCount = as_request(preferred[index], "preferred_coscheduled_sm_count")
        groups[index].flags = as_flag(backfill[index], "backfill")
    return requests


cdef inline bytearray some_of(Part* parts, size_t start, size_t end):
    return PyByteArray_FromStringAndSize(<char*>&parts[start], (end - start) * sizeof(Part))


cdef list split_structured(const Part* source, bytearray requests):
    cdef GroupRequest* groups = <GroupRequest*><char*>requests
    cdef unsigned int index, count = len(requests) // sizeof(GroupRequest)
    results = zeroed((<size_t>count + 1) * sizeof(Part))
    cdef Part* parts = first_of(results)
    with nogil:
        check(split_by_requests(parts, count, source, &parts[count], 0, groups), "cuDevSmResourceSplit")
    return [some_of(parts, index, index + 1) for index in range(count + 1)]


cdef bint ignores_coscheduling(bytearray requests, size_t minimum, size_t alignment) except -1:
    """Refuses what only a structured split can do."""
    cdef GroupRequest* groups = <GroupRequest*><char*>requests
    cdef bint all_finest = minimum > FINEST_GROUP, all_usual = True
    cdef size_t index
    for index in range(len(requests) // sizeof(GroupRequest)):
        if groups[index].preferredCoscheduledSmCount:
            require(STRUCTURED_SPLITS, "preferred_coscheduled_sm_count")
        all_finest &= (groups[index].coscheduledSmCount or alignment) == FINEST_GROUP
        all_usual &= (groups[index].coscheduledSmCount or alignment) == alignment
    if all_finest:
        require(12060, "a coscheduled_sm_count of 2")
    elif not all_usual:
        require(STRUCTURED_SPLITS, f"a coscheduled_sm_count other than 2 or {alignment} for all")
    return all_finest


cdef list split_in_units(const Part* source, bytearray requests, size_t minimum, size_t alignment):
    """Older drivers make only equal parts, so each group is put together from several."""
    cdef GroupRequest* groups = <GroupRequest*><char*>requests
    cdef unsigned int flags = 0
    cdef size_t index, start = 0, end, total = source.sm.smCount, count = len(requests) // sizeof(GroupRequest)
    if ignores_coscheduling(requests, minimum, alignment):
        flags, minimum, alignment = IGNORE_COSCHEDULING, FINEST_GROUP, FINEST_GROUP

    sizes = [
        groups[index].smCount and max(minimum, (groups[index].smCount + alignment - 1) // alignment * alignment)
        for index in range(count)
    ]
    if count == 1 and groups[0].smCount <= total:
        sizes = [min(<size_t>sizes[0], total)]
    cdef size_t unit = minimum if 0 in sizes else gcd(*sizes)
    if unit < minimum and unit < total:
        unit = minimum
    needs = [(<size_t>size + unit - 1) // unit for size in sizes]
    cdef unsigned int made = min(total if 0 in needs else <size_t>sum(needs), total // unit)
    results = zeroed((made + 1) * sizeof(Part))
    cdef Part* units = first_of(results)
    cdef Part* rest = &units[made]
    if made:
        with nogil:
            status = cydriver.cuDevSmResourceSplitByCount(units, &made, source, rest, flags, <unsigned int>unit)
        check(status, "cuDevSmResourceSplitByCount")
    cdef list pieces = []
    for index, need in enumerate(needs):
        end = start + <size_t>need if need else made
        if not start < end <= made:
            raise too_few(f"{total} SMs make {made} parts of {unit}", index, groups[index].smCount)
        pieces.append(some_of(units, start, end))
        start = end
    pieces.append(some_of(rest, 0, 1))
    return pieces


cdef object too_few(str what_there_is, size_t group, unsigned int count):
    from cuda.bindings.driver import CUresult

    status = CUresult.CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION
    message = f"{status.name}: {what_there_is}, too few for group {group} with count={count or None}"
    return CUDAError(message, status=status)
