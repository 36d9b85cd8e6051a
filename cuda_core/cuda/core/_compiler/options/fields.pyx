"""Passes over the fields of options. There are some 60, nearly all None, and every compile makes several."""


cpdef settle_iterators(options):
    """Options are read more than once, and a generator can be read only once."""
    cdef dict fields = options.__dict__
    for field, value in fields.items():
        if value is not None and type(value) is not str and hasattr(value, "__next__"):
            fields[field] = list(value)


def copy_of(options):
    """Shares no list or dict with `options`."""
    settle_iterators(options)
    cdef dict fields = options.__dict__.copy()
    for field, value in fields.items():
        if value is not None and type(value) is not str and hasattr(value, "copy"):
            fields[field] = value.copy()
    copy = object.__new__(type(options))
    copy.__dict__ = fields
    return copy


def spell(options, dict spellers not None):
    """The flags for the fields of `options` that are set."""
    settle_iterators(options)
    cdef dict fields = options.__dict__
    flags = []
    for field, speller in spellers.items():
        if (value := fields.get(field)) is not None:
            for flag in speller(field, value):
                flags.append((<str?>flag).encode("utf-8", "surrogateescape"))
    return flags
