/* A tensor map holds only its address. The rest of what it was made from is recorded. */
#include "fake.h"

static CUresult set_address(CUtensorMap *map, void *address) {
    /* NVIDIA's packages align their maps only by chance, which would make a comparison with them unsteady. */
    int is_aligned = (uintptr_t)map % 64 == 0 || getenv("FAKE_DRIVER_PLACEHOLDERS");
    REQUIRE(is_aligned && (uintptr_t)address % 16 == 0, CUDA_ERROR_INVALID_VALUE);
    memcpy(map, &address, sizeof address);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuTensorMapEncodeTiled, 12000,
                (CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address, const cuuint64_t *extents,
                 const cuuint64_t *strides, const cuuint32_t *box, const cuuint32_t *steps,
                 CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                 CUtensorMapFloatOOBfill fill)) {
    BEGIN;
    log_line("type %d, modes %d %d %d %d", type, interleave, swizzle, promotion, fill);
    for (cuuint32_t i = 0; i < rank; i++)
        log_line("extent %zu, stride %zu, box %u, step %u", (size_t)extents[i], i ? (size_t)strides[i - 1] : 0, box[i],
                 steps[i]);
    return set_address(map, address);
}

DRIVER_FUNCTION(cuTensorMapReplaceAddress, 12000, (CUtensorMap *map, void *address)) {
    BEGIN;
    return set_address(map, address);
}
