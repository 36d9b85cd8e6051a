/* OpenGL interoperation. Every buffer name but 0 exists, and has 256 bytes. */
#include "fake.h"

typedef struct { int is_image, is_mapped; char data[256]; } Resource;

#define WITH_RESOURCE(handle) Resource *resource = find_object("graphics", handle); REQUIRE(resource, CUDA_ERROR_INVALID_HANDLE)

static CUresult enroll(CUgraphicsResource *handle, unsigned int name, unsigned int target, unsigned int flags) {
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    REQUIRE(name, CUDA_ERROR_INVALID_VALUE);
    ((Resource *)new_object("graphics", sizeof(Resource), handle))->is_image = target != 0;
    log_line("register %u, target %u, flags %u", name, target, flags);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphicsGLRegisterBuffer, 3000, (CUgraphicsResource *handle, unsigned int name, unsigned int flags)) {
    BEGIN;
    return enroll(handle, name, 0, flags);
}

DRIVER_FUNCTION(cuGraphicsGLRegisterImage, 3000,
                (CUgraphicsResource *handle, unsigned int name, unsigned int target, unsigned int flags)) {
    BEGIN;
    return enroll(handle, name, target, flags);
}

DRIVER_FUNCTION(cuGraphicsUnregisterResource, 3000, (CUgraphicsResource handle)) {
    BEGIN;
    WITH_RESOURCE(handle);
    log_line(resource->is_mapped ? "unregister while mapped" : "unregister");
    return delete_object("graphics", handle);
}

static CUresult set_mapped(unsigned int count, CUgraphicsResource *handles, CUstream queue, int mapped) {
    Stream *stream;
    TRY(find_stream(queue, &stream));
    REQUIRE(count == 1, CUDA_ERROR_INVALID_VALUE);
    WITH_RESOURCE(*handles);
    REQUIRE(resource->is_mapped != mapped, mapped ? CUDA_ERROR_ALREADY_MAPPED : CUDA_ERROR_NOT_MAPPED);
    resource->is_mapped = mapped;
    log_line("%s on stream %zu", mapped ? "map" : "unmap", (size_t)queue);
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuGraphicsMapResources, 3000, (unsigned int count, CUgraphicsResource *handles, CUstream queue)) {
    BEGIN;
    return set_mapped(count, handles, queue, 1);
}

DRIVER_FUNCTION(cuGraphicsUnmapResources, 3000, (unsigned int count, CUgraphicsResource *handles, CUstream queue)) {
    BEGIN;
    return set_mapped(count, handles, queue, 0);
}

DRIVER_FUNCTION(cuGraphicsResourceGetMappedPointer, 3020, (CUdeviceptr *address, size_t *size, CUgraphicsResource handle)) {
    BEGIN;
    WITH_RESOURCE(handle);
    REQUIRE(resource->is_mapped, CUDA_ERROR_NOT_MAPPED);
    REQUIRE(!resource->is_image, CUDA_ERROR_NOT_MAPPED_AS_POINTER);
    *address = (CUdeviceptr)resource->data;
    *size = sizeof resource->data;
    return CUDA_SUCCESS;
}
