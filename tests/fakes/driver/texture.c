/* Arrays, textures and surfaces. Destroying an array that a texture or a surface covers is logged. */
#include "fake.h"

typedef struct { CUDA_ARRAY3D_DESCRIPTOR shape; int users; char data[]; } Array;
typedef struct { unsigned int count; int users; CUarray levels[32]; } Mipmap;
typedef struct { CUDA_RESOURCE_DESC resource; CUDA_TEXTURE_DESC sampling; } View;

static size_t at_least_one(size_t size) { return size ? size : 1; }

static size_t row_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    static const size_t channel_bytes[] = {
        [CU_AD_FORMAT_UNSIGNED_INT8] = 1, [CU_AD_FORMAT_UNSIGNED_INT16] = 2, [CU_AD_FORMAT_UNSIGNED_INT32] = 4,
        [CU_AD_FORMAT_SIGNED_INT8] = 1,   [CU_AD_FORMAT_SIGNED_INT16] = 2,   [CU_AD_FORMAT_SIGNED_INT32] = 4,
        [CU_AD_FORMAT_HALF] = 2,          [CU_AD_FORMAT_FLOAT] = 4,
    };
    return shape->Width * shape->NumChannels * channel_bytes[shape->Format];
}

static size_t total_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    return row_bytes(shape) * at_least_one(shape->Height) * at_least_one(shape->Depth);
}

static CUresult create_array(CUarray *handle, const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    REQUIRE(shape->Width && shape->Width <= 131072 && (shape->Height || !shape->Depth), CUDA_ERROR_INVALID_VALUE);
    ((Array *)new_object("array", sizeof(Array) + total_bytes(shape), handle))->shape = *shape;
    return CUDA_SUCCESS;
}

#define WITH(Type, name, kind, handle) Type *name = find_object(kind, (void *)(handle)); REQUIRE(name, CUDA_ERROR_INVALID_HANDLE)

DRIVER_FUNCTION(cuArray3DCreate, 3020, (CUarray *handle, const CUDA_ARRAY3D_DESCRIPTOR *shape)) { BEGIN; return create_array(handle, shape); }

DRIVER_FUNCTION(cuArray3DGetDescriptor, 3020, (CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray handle)) {
    BEGIN;
    WITH(Array, array, "array", handle);
    *shape = array->shape;
    return CUDA_SUCCESS;
}

static CUresult destroy_array(CUarray handle) {
    WITH(Array, array, "array", handle);
    if (array->users) log_line("array destroyed while in use");
    return delete_object("array", handle);
}

DRIVER_FUNCTION(cuArrayDestroy, 2000, (CUarray handle)) { BEGIN; return destroy_array(handle); }

DRIVER_FUNCTION(cuMipmappedArrayCreate, 5000, (CUmipmappedArray *handle, const CUDA_ARRAY3D_DESCRIPTOR *first, unsigned int count)) {
    BEGIN;
    REQUIRE(count && count <= 32, CUDA_ERROR_INVALID_VALUE);
    Mipmap *mipmap = new_object("mipmap", sizeof(Mipmap), handle);
    for (CUDA_ARRAY3D_DESCRIPTOR shape = *first; mipmap->count < count; mipmap->count++) {
        TRY(create_array(&mipmap->levels[mipmap->count], &shape));
        shape.Width = at_least_one(shape.Width / 2);
        if (shape.Height > 1) shape.Height /= 2;
        if (shape.Depth > 1) shape.Depth /= 2;
    }
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMipmappedArrayGetLevel, 5000, (CUarray *array, CUmipmappedArray handle, unsigned int level)) {
    BEGIN;
    WITH(Mipmap, mipmap, "mipmap", handle);
    REQUIRE(level < mipmap->count, CUDA_ERROR_INVALID_VALUE);
    *array = mipmap->levels[level];
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuMipmappedArrayDestroy, 5000, (CUmipmappedArray handle)) {
    BEGIN;
    WITH(Mipmap, mipmap, "mipmap", handle);
    if (mipmap->users) log_line("array destroyed while in use");
    while (mipmap->count) TRY(destroy_array(mipmap->levels[--mipmap->count]));
    return delete_object("mipmap", handle);
}

/* Only whole arrays, to and from dense memory. */
DRIVER_FUNCTION(cuMemcpy3DAsync, 3020, (const CUDA_MEMCPY3D *copy, CUstream queue)) {
    BEGIN;
    int inward = copy->dstMemoryType == CU_MEMORYTYPE_ARRAY;
    WITH(Array, array, "array", inward ? copy->dstArray : copy->srcArray);
    size_t size = copy->WidthInBytes * copy->Height * copy->Depth;
    REQUIRE(copy->WidthInBytes == row_bytes(&array->shape) && size == total_bytes(&array->shape), CUDA_ERROR_INVALID_VALUE);
    REQUIRE((inward ? copy->srcPitch : copy->dstPitch) == copy->WidthInBytes, CUDA_ERROR_INVALID_VALUE);
    REQUIRE((inward ? copy->srcHeight : copy->dstHeight) == copy->Height, CUDA_ERROR_INVALID_VALUE);
    if (inward) memcpy(array->data, copy->srcMemoryType == CU_MEMORYTYPE_HOST ? copy->srcHost : (void *)copy->srcDevice, size);
    else memcpy(copy->dstMemoryType == CU_MEMORYTYPE_HOST ? copy->dstHost : (void *)copy->dstDevice, array->data, size);
    return CUDA_SUCCESS;
}

static CUresult count_user(const CUDA_RESOURCE_DESC *resource, int change) {
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    if (resource->resType == CU_RESOURCE_TYPE_ARRAY) {
        WITH(Array, array, "array", resource->res.array.hArray);
        array->users += change;
    } else if (resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
        WITH(Mipmap, mipmap, "mipmap", resource->res.mipmap.hMipmappedArray);
        mipmap->users += change;
    }
    return CUDA_SUCCESS;
}

static CUresult destroy_view(const char *kind, unsigned long long handle) {
    WITH(View, view, kind, handle);
    TRY(count_user(&view->resource, -1));
    return delete_object(kind, (void *)handle);
}

DRIVER_FUNCTION(cuTexObjectCreate, 5000,
                (CUtexObject *handle, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *unused)) {
    BEGIN;
    TRY(count_user(resource, 1));
    *(View *)new_object("texture", sizeof(View), handle) = (View){*resource, *sampling};
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuTexObjectGetTextureDesc, 5000, (CUDA_TEXTURE_DESC *sampling, CUtexObject handle)) {
    BEGIN;
    WITH(View, view, "texture", handle);
    *sampling = view->sampling;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuTexObjectGetResourceDesc, 5000, (CUDA_RESOURCE_DESC *resource, CUtexObject handle)) {
    BEGIN;
    WITH(View, view, "texture", handle);
    *resource = view->resource;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuSurfObjectCreate, 5000, (CUsurfObject *handle, const CUDA_RESOURCE_DESC *resource)) {
    BEGIN;
    TRY(count_user(resource, 1));
    ((View *)new_object("surface", sizeof(View), handle))->resource = *resource;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuTexObjectDestroy, 5000, (CUtexObject handle)) { BEGIN; return destroy_view("texture", handle); }
DRIVER_FUNCTION(cuSurfObjectDestroy, 5000, (CUsurfObject handle)) { BEGIN; return destroy_view("surface", handle); }
