"""What must agree within a struct, or between two lists, before C sees it."""

import ctypes

import numpy as np
import pytest

from support.raising_fakes import Sample, on_each_fake
from support.recorder import recorded, write_number
from support.samples import samples

HOST, DEVICE = 1, 2


def filled(struct, **fields):
    for path, value in fields.items():
        *parents, name = path.split("__")
        holder = struct
        for parent in parents:
            holder = getattr(holder, parent)
        setattr(holder, name, value)
    return struct


def needs_exactly(size, field, call):
    assert call(bytearray(size))[0] == 0
    with pytest.raises(ValueError, match=f"{field}'? holds {size - 1} bytes, but {size} bytes"):
        call(bytearray(size - 1))


@pytest.mark.parametrize("side", ["src", "dst"])
@recorded("driver")
def test_the_drivers_copies_stay_within_their_buffers(module, fake, side):
    def described(cls, buffer, **more):
        named = {"MemoryType": HOST, "Host": buffer, "XInBytes": 2, "Y": 1, "Pitch": 16} | more
        return filled(cls(), WidthInBytes=4, Height=3, **{side + n: v for n, v in named.items()})

    def box(cls, buffer):
        return filled(described(cls, buffer, Z=1, Height=5), Depth=2)

    def node(buffer):
        parameters = filled(module.CUgraphNodeParams(), type=1)
        parameters.memcpy.copyParams = box(module.CUDA_MEMCPY3D, buffer)
        return module.cuGraphNodeSetParams(1, parameters)

    field = f"{side}Host"
    needs_exactly(54, field, lambda b: module.cuMemcpy2D(described(module.CUDA_MEMCPY2D, b)))
    needs_exactly(214, field, lambda b: module.cuMemcpy3DAsync(box(module.CUDA_MEMCPY3D, b), 0))
    needs_exactly(214, field, lambda b: module.cuMemcpy3DPeer(box(module.CUDA_MEMCPY3D_PEER, b)))
    needs_exactly(214, field, node)
    with pytest.raises(ValueError, match=f"but {2**64 - 1} bytes"):
        module.cuMemcpy2D(described(module.CUDA_MEMCPY2D, bytearray(64), Pitch=2**63))
    for unchecked in (
        described(module.CUDA_MEMCPY2D, 4096),
        described(module.CUDA_MEMCPY2D, bytearray(1), MemoryType=DEVICE),
        filled(described(module.CUDA_MEMCPY2D, bytearray(1)), Height=0),
    ):
        assert module.cuMemcpy2D(unchecked) == (0,)


@pytest.mark.parametrize("side", ["src", "dst"])
@recorded("runtime")
def test_the_runtimes_copies_stay_within_their_buffers(module, fake, side):
    def described(cls, buffer):
        pointer = module.make_cudaPitchedPtr(buffer, 16, 4, 5)
        named = {f"{side}Ptr": pointer, f"{side}Pos": module.make_cudaPos(2, 1, 1)}
        return filled(cls(), extent=module.make_cudaExtent(4, 3, 2), **named)

    def copy(buffer):
        return module.cudaMemcpy3D(described(module.cudaMemcpy3DParms, buffer))

    def copy_to_peer(buffer):
        return module.cudaMemcpy3DPeer(described(module.cudaMemcpy3DPeerParms, buffer))

    def batch(buffer):
        named = {f"{side}__type": 1, f"{side}__op__ptr__ptr": buffer}
        op = filled(module.cudaMemcpy3DBatchOp(), extent=module.make_cudaExtent(4, 3, 2), **named)
        return module.cudaMemcpy3DBatchAsync(2, [module.cudaMemcpy3DBatchOp(), op], 0, 1)

    needs_exactly(214, f"{side}Ptr.ptr", copy)
    needs_exactly(214, f"{side}Ptr.ptr", copy_to_peer)
    needs_exactly(24, f"{side}.op.ptr.ptr", batch)
    if side == "src":
        assert copy(memoryview(bytes(214))) == (0,)
    else:
        with pytest.raises(ValueError, match="read-only"):
            copy(memoryview(bytes(214)))


@recorded("runtime")
def test_a_pitched_fill_and_a_texture_stay_within_their_buffers(module, fake):
    def box(buffer):
        return module.make_cudaPitchedPtr(buffer, 16, 4, 5), 0, module.make_cudaExtent(4, 3, 2)

    def texture(**fields):
        return module.cudaCreateTextureObject(
            filled(module.cudaResourceDesc(), **fields), None, None
        )

    def linear(buffer):
        return texture(resType=2, res__linear__devPtr=buffer, res__linear__sizeInBytes=40)

    def pitched(buffer):
        fields = {"devPtr": buffer, "width": 3, "height": 2, "pitchInBytes": 32, "desc__x": 32}
        return texture(resType=3, **{f"res__pitch2D__{name}": v for name, v in fields.items()})

    needs_exactly(116, "pitchedDevPtr", lambda buffer: module.cudaMemset3D(*box(buffer)))
    needs_exactly(116, "pitchedDevPtr", lambda buffer: module.cudaMemset3DAsync(*box(buffer), 0))
    needs_exactly(40, "res.linear.devPtr", linear)
    needs_exactly(44, "res.pitch2D.devPtr", pitched)
    with pytest.raises(ValueError, match="read-only"):
        module.cudaMemset3D(*box(memoryview(bytes(116))))
    assert module.cudaMemset3D(*box(4096)) == (0,)


@pytest.mark.parametrize(("side", "other"), [("src", "dst"), ("dst", "src")])
@recorded("runtime")
def test_beside_an_array_the_extent_counts_its_elements(module, fake, side, other):
    @fake.during
    def describe_pairs_of_floats(seen):
        if seen.symbol == "cudaArrayGetInfo":
            seen.put("desc", 32, 32, 0, 0, 2, size=4)

    def copy(buffer):
        named = {f"{side}Ptr": module.make_cudaPitchedPtr(buffer, 64, 4, 3), f"{other}Array": 1}
        return module.cudaMemcpy3D(filled(module.cudaMemcpy3DParms(), extent=extent, **named))

    def batch(buffer):
        named = {f"{side}__type": 1, f"{side}__op__ptr__ptr": buffer}
        named |= {f"{side}__op__ptr__rowLength": 8, f"{other}__type": 2}
        named |= {f"{other}__op__array__array": 1}
        op = filled(module.cudaMemcpy3DBatchOp(), extent=extent, **named)
        return module.cudaMemcpy3DBatchAsync(1, [op], 0, 1)

    extent = module.make_cudaExtent(4, 3, 1)
    needs_exactly(160, f"{side}Ptr.ptr", copy)
    needs_exactly(160, f"{side}.op.ptr.ptr", batch)


@recorded("runtime")
def test_fills_and_batches_stay_within_their_buffers(module, fake):
    def fill(buffer):
        fields = {"dst": buffer, "width": 3, "elementSize": 4, "height": 2, "pitch": 16}
        return module.cudaGraphMemsetNodeSetParams(1, filled(module.cudaMemsetParams(), **fields))

    def batch(target, source):
        return module.cudaMemcpyBatchAsync([4096, target], [8192, source], [99, 8], 2, [], [], 0, 1)

    needs_exactly(28, "dst", fill)
    needs_exactly(8, "item 1 of .*dsts", lambda buffer: batch(buffer, bytes(8)))
    needs_exactly(8, "item 1 of .*srcs", lambda buffer: batch(bytearray(8), buffer))
    with pytest.raises(ValueError, match="read-only"):
        batch(memoryview(bytes(8)), bytes(8))


@recorded("driver", "runtime")
def test_a_union_is_checked_as_its_key_says(module, fake):
    is_driver = fake.model.name == "driver"
    parameters = module.CUgraphNodeParams if is_driver else module.cudaGraphNodeParams
    set_parameters = module.cuGraphNodeSetParams if is_driver else module.cudaGraphNodeSetParams
    members = [(10, "alloc__accessDescCount"), (8, "extSemSignal__numExtSems")]
    members += [(9, "extSemWait__numExtSems"), *[(12, "memOp__count")] * is_driver]
    for key, count in members:
        with pytest.raises(ValueError, match=f"has 0 items, but {count.partition('__')[2]} is 3"):
            set_parameters(1, filled(parameters(), type=key, **{count: 3}))
        assert set_parameters(1, filled(parameters(), type=0, **{count: 3})) == (0,)


def counted_lists(entries, entry):
    """For each list that a struct holds at any depth: the fields that make it claim three items."""
    for item in entry.items:
        inner = entries[item.type]
        if inner.kind == "LIST" and item.sibling >= 0 and "IS_WRITTEN" not in inner.flags:
            yield {entry.items[item.sibling].name: 3}
        elif inner.kind == "STRUCT":
            for fields in counted_lists(entries, inner):
                assert item.sibling >= 0 or not item.overlaps, f"{item.name} needs `when`"
                key = {entry.items[item.sibling].name: item.key} if item.sibling >= 0 else {}
                yield key | {f"{item.name}__{name}": value for name, value in fields.items()}


@recorded("driver", "runtime")
def test_every_function_checks_every_count_in_its_structs(module, fake):
    types, tried = fake.model.types, 0
    node_types = getattr(module, "CUgraphNodeType", None) or module.cudaGraphNodeType
    for sample in samples(module, fake):
        for argument in sample.call.arguments:
            if argument.role not in ("in", "list"):
                continue
            entry = types[argument.type.inner]
            for fields in counted_lists(types.entries, entry) if entry.kind == "STRUCT" else ():
                fields = {name: node_types.__members__.get(v, v) for name, v in fields.items()}
                struct = filled(getattr(module, entry.name)(), **fields)
                given = struct if argument.role == "in" else [struct] * 3
                with pytest.raises(ValueError, match=r"has 0 items, but \w+ is 3"):
                    getattr(module, sample.call.name)(
                        **sample.inputs | {argument.python_name: given}
                    )
                tried += 1
    assert tried > 15


@recorded("driver")
def test_a_returned_union_owns_its_lists(module, fake):
    if not hasattr(module, "cuGraphNodeGetParams"):
        pytest.skip("needs CUDA 13.2")
    drivers_own = (ctypes.c_uint64 * 2)(5, 6)

    @fake.during
    def fill(seen):
        seen.put("nodeParams", 0, 0, ctypes.addressof(drivers_own), 0, 2)
        write_number(seen.number("nodeParams"), 4, 9)

    _, parameters = module.cuGraphNodeGetParams(1)
    drivers_own[:] = 0, 0
    assert [int(semaphore) for semaphore in parameters.extSemWait.extSemArray] == [5, 6]


@recorded("driver")
def test_an_array_of_python_objects_is_no_memory(module, fake):
    for call in (lambda a: module.cuMemcpyDtoH(a, 0, 8), lambda a: module.cuMemcpyHtoD(0, a, 8)):
        with pytest.raises(TypeError, match="array of Python objects"):
            call(np.array([None, None]))
        assert call(np.zeros(2, "datetime64[s]")) == (0,)


@on_each_fake(["nvml"])
def test_counts_and_handles_inside_a_record(module, fake):
    sample = Sample(module, fake, fake.model.calls["nvmlGpmSampleAlloc"]).run()
    fake.during(None)
    request = filled(module.GpmMetricsGet(), sample1=sample, sample2=sample)
    room = module.gpm_metrics_get_dtype["metrics"].shape[0]
    module.gpm_metrics_get(filled(request, num_metrics=room))
    with pytest.raises(ValueError, match=f"has {room} items, but num_metrics is {room + 1}"):
        module.gpm_metrics_get(filled(request, num_metrics=room + 1))
    module.gpm_sample_free(sample)
    with pytest.raises(ValueError, match="sample1 is not a live nvmlGpmSample_t"):
        module.gpm_metrics_get(filled(request, num_metrics=1))
