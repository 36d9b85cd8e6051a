/* Libraries and their kernels. Names and parameters are read from real PTX and cubins. */
#define _GNU_SOURCE
#include <stdio.h>

#include "memory.h"

#define MAX_KERNELS 64
#define MAX_PARAMETERS 1024

typedef struct {
    unsigned int count;
    CUkernel kernels[MAX_KERNELS];
    CUdeviceptr variables[2];
} Library;

static Kernel *add_kernel(CUlibrary handle, const char *name, size_t length) {
    Library *library = find_object("library", handle);
    if (library->count == MAX_KERNELS) abort();
    Kernel *kernel = new_object("kernel", sizeof(Kernel), &library->kernels[library->count++]);
    *kernel = (Kernel){strndup(name, length), handle, 0, calloc(MAX_PARAMETERS, sizeof *kernel->parameters)};
    return kernel;
}

static void read_ptx(CUlibrary handle, const char *text) {
    while ((text = strstr(text, ".entry "))) {
        text += strlen(".entry ");
        Kernel *kernel = add_kernel(handle, text, strcspn(text, "( \r\n"));
        const char *end = text + strcspn(text, "){");
        size_t offset = 0;
        while ((text = strstr(text, ".param ")) && text < end) {
            size_t alignment = 0, bits = 0, count = 1;
            if (sscanf(text, ".param .align %zu .b%zu %*[^[,)][%zu]", &alignment, &bits, &count) < 2)
                sscanf(text, ".param .%*c%zu", &bits);
            if (!alignment) alignment = bits / 8;
            offset = (offset + alignment - 1) / alignment * alignment;
            kernel->parameters[kernel->parameter_count].offset = offset;
            offset += kernel->parameters[kernel->parameter_count++].size = bits / 8 * count;
            text++;
        }
        text = end;
    }
}

/* A kernel's .nv.info section is a list of records: format, attribute, then a value or a length and data. */
static void read_cubin_parameters(Kernel *kernel, const unsigned char *record, const unsigned char *end) {
    enum { SIZED = 4, PARAMETER = 0x17, LARGE_PARAMETER = 0x45 };
    for (; record < end; record += 4 + (record[0] == SIZED ? record[2] | record[3] << 8 : 0)) {
        if (record[0] != SIZED || (record[1] != PARAMETER && record[1] != LARGE_PARAMETER)) continue;
        struct { uint32_t unused; uint16_t ordinal, offset; uint32_t bits; } info;
        memcpy(&info, record + 4, sizeof info);
        kernel->parameters[info.ordinal].offset = info.offset;
        kernel->parameters[info.ordinal].size = record[1] == PARAMETER ? info.bits >> 18 : info.bits & 0xffff;
        kernel->parameter_count++;
    }
}

typedef struct { char before[40]; uint64_t e_shoff; char between[12]; uint16_t e_shnum, e_shstrndx; } ElfHeader;
typedef struct { uint32_t sh_name; char between[20]; uint64_t sh_offset, sh_size; char after[24]; } ElfSection;

static void read_cubin(CUlibrary handle, const unsigned char *image) {
    const ElfHeader *header = (const ElfHeader *)image;
    const ElfSection *sections = (const ElfSection *)(image + header->e_shoff);
    const char *names = (const char *)image + sections[header->e_shstrndx].sh_offset;
    for (const ElfSection *section = sections; section < sections + header->e_shnum; section++) {
        const char *name = names + section->sh_name;
        if (strncmp(name, ".nv.info.", 9)) continue;
        const unsigned char *start = image + section->sh_offset;
        read_cubin_parameters(add_kernel(handle, name + 9, strlen(name + 9)), start, start + section->sh_size);
    }
}

DRIVER_FUNCTION(cuLibraryLoadData, 12000,
                (CUlibrary *handle, const void *image, CUjit_option *jit_options, void **jit_values,
                 unsigned int jit_count, CUlibraryOption *options, void **values, unsigned int count)) {
    BEGIN;
    REQUIRE(handle && image, CUDA_ERROR_INVALID_VALUE);
    int is_cubin = !strncmp(image, "\177ELF", 4);
    REQUIRE(is_cubin || strstr(image, ".version"), CUDA_ERROR_INVALID_IMAGE);
    new_object("library", sizeof(Library), handle);
    if (is_cubin) read_cubin(*handle, image);
    else read_ptx(*handle, image);
    return CUDA_SUCCESS;
}

#define WITH_LIBRARY Library *library = find_object("library", handle); REQUIRE(library, CUDA_ERROR_INVALID_HANDLE)
#define WITH_KERNEL Kernel *kernel = find_object("kernel", handle); REQUIRE(kernel, CUDA_ERROR_INVALID_HANDLE)

DRIVER_FUNCTION(cuLibraryUnload, 12000, (CUlibrary handle)) {
    BEGIN;
    WITH_LIBRARY;
    for (unsigned int i = 0; i < library->count; i++) {
        Kernel *kernel = find_object("kernel", library->kernels[i]);
        free(kernel->name);
        free(kernel->parameters);
        delete_object("kernel", library->kernels[i]);
    }
    for (int i = 0; i < 2; i++)
        if (library->variables[i]) deallocate("device memory", library->variables[i]);
    return delete_object("library", handle);
}

/* Every library has the variables `w`, of 32 bytes, and `stats::calls`, of 8. */
DRIVER_FUNCTION(cuLibraryGetGlobal, 12000, (CUdeviceptr *address, size_t *size, CUlibrary handle, const char *name)) {
    BEGIN;
    WITH_LIBRARY;
    Allocation *made;
    int is_w = !strcmp(name, "w");
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    REQUIRE(is_w || !strcmp(name, "_ZN5stats5callsE"), CUDA_ERROR_NOT_FOUND);
    *size = is_w ? 32 : 8;
    if (!library->variables[is_w]) {
        TRY(allocate("device memory", *size, CU_MEMORYTYPE_DEVICE, current_device(), &made));
        library->variables[is_w] = made->address;
    }
    *address = library->variables[is_w];
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuLibraryGetManaged, 12000, (CUdeviceptr *address, size_t *size, CUlibrary handle, const char *name)) {
    BEGIN;
    return CUDA_ERROR_NOT_FOUND;
}

DRIVER_FUNCTION(cuLibraryGetKernel, 12000, (CUkernel *found, CUlibrary handle, const char *name)) {
    BEGIN;
    WITH_LIBRARY;
    for (unsigned int i = 0; i < library->count; i++)
        if (!strcmp(((Kernel *)find_object("kernel", library->kernels[i]))->name, name)) {
            *found = library->kernels[i];
            return CUDA_SUCCESS;
        }
    return CUDA_ERROR_NOT_FOUND;
}

DRIVER_FUNCTION(cuLibraryGetKernelCount, 12040, (unsigned int *count, CUlibrary handle)) {
    BEGIN;
    WITH_LIBRARY;
    *count = library->count;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuLibraryEnumerateKernels, 12040, (CUkernel *kernels, unsigned int count, CUlibrary handle)) {
    BEGIN;
    WITH_LIBRARY;
    for (unsigned int i = 0; i < count && i < library->count; i++) kernels[i] = library->kernels[i];
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuKernelGetName, 12030, (const char **name, CUkernel handle)) {
    BEGIN;
    WITH_KERNEL;
    *name = kernel->name;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuKernelGetLibrary, 12050, (CUlibrary *library, CUkernel handle)) {
    BEGIN;
    WITH_KERNEL;
    *library = kernel->library;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuKernelGetParamInfo, 12040, (CUkernel handle, size_t index, size_t *offset, size_t *size)) {
    BEGIN;
    WITH_KERNEL;
    REQUIRE(offset && index < kernel->parameter_count, CUDA_ERROR_INVALID_VALUE);
    *offset = kernel->parameters[index].offset;
    if (size) *size = kernel->parameters[index].size;
    return CUDA_SUCCESS;
}

/* Apart from the block size, an answer tells which attribute and device were asked for. */
DRIVER_FUNCTION(cuKernelGetAttribute, 12000,
                (int *value, CUfunction_attribute attribute, CUkernel handle, CUdevice device)) {
    BEGIN;
    WITH_KERNEL;
    TRY(require_device(device));
    REQUIRE(attribute <= CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, CUDA_ERROR_INVALID_VALUE);
    *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 100 * device + attribute;
    if (kernel->is_set[attribute]) *value = kernel->attributes[attribute];
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuKernelSetAttribute, 12000, (CUfunction_attribute attribute, int value, CUkernel handle, CUdevice device)) {
    BEGIN;
    WITH_KERNEL;
    TRY(require_device(device));
    REQUIRE(attribute >= CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && attribute < 16 && value >= -1,
            CUDA_ERROR_INVALID_VALUE);
    kernel->attributes[attribute] = value, kernel->is_set[attribute] = 1;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050,
                (int *blocks, CUfunction handle, int block_size, size_t shared_memory)) {
    BEGIN;
    WITH_KERNEL;
    REQUIRE(block_size > 0, CUDA_ERROR_INVALID_VALUE);
    *blocks = 2048 / block_size;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuOccupancyMaxPotentialBlockSize, 6050,
                (int *grid, int *block, CUfunction handle, CUoccupancyB2DSize function, size_t bytes, int limit)) {
    BEGIN;
    WITH_KERNEL;
    REQUIRE(limit >= 0, CUDA_ERROR_INVALID_VALUE);
    *grid = 8, *block = limit ? limit : 1024;
    while (function && *block > 32 && function(*block) > 49152) *block -= 32;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuOccupancyAvailableDynamicSMemPerBlock, 10020, (size_t *bytes, CUfunction handle, int blocks, int size)) {
    BEGIN;
    WITH_KERNEL;
    REQUIRE(blocks > 0 && size > 0, CUDA_ERROR_INVALID_VALUE);
    *bytes = 49152 / blocks;
    return CUDA_SUCCESS;
}

static CUresult count_clusters(int *answer, CUfunction handle, const CUlaunchConfig *config) {
    WITH_KERNEL;
    Stream *stream;
    TRY(find_stream(config->hStream, &stream));
    REQUIRE(config->blockDimX, CUDA_ERROR_INVALID_VALUE);
    *answer = 8;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuOccupancyMaxPotentialClusterSize, 11070, (int *size, CUfunction handle, const CUlaunchConfig *config)) {
    BEGIN;
    return count_clusters(size, handle, config);
}

DRIVER_FUNCTION(cuOccupancyMaxActiveClusters, 11070, (int *count, CUfunction handle, const CUlaunchConfig *config)) {
    BEGIN;
    return count_clusters(count, handle, config);
}
