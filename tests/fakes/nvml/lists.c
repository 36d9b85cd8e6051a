/* Functions whose results are lists of a length that the caller has to ask for. They ignore the device. */
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <stdio.h>
#include <string.h>

typedef unsigned int uint;

static uint processes = 3, still_starting;

/* `starting` more appear, one after each call. */
void fake_graphics_processes(uint running, uint starting) { processes = running, still_starting = starting; }

static int too_small(uint *count, uint needed) {
    uint room = *count;
    *count = needed;
    return room < needed || !needed;
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t device, uint *count, nvmlProcessInfo_t *out) {
    uint running = processes;
    if (still_starting) still_starting--, processes++;
    if (too_small(count, running)) return NVML_ERROR_INSUFFICIENT_SIZE;
    for (uint i = 0; i < running; i++) out[i] = (nvmlProcessInfo_t){100 + i, 1ull << 40};
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetRunningProcessDetailList(nvmlDevice_t device, nvmlProcessDetailList_t *list) {
    if (list->version != nvmlProcessDetailList_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (too_small(&list->numProcArrayEntries, list->mode)) return NVML_ERROR_INSUFFICIENT_SIZE;
    for (uint i = 0; i < list->mode; i++) list->procArray[i].pid = 200 + i;
    return NVML_SUCCESS;
}

/* Asked for the count, it gives the most that there can be. */
nvmlReturn_t nvmlDeviceGetSamples(nvmlDevice_t device, nvmlSamplingType_t type, unsigned long long after,
                                  nvmlValueType_t *value_type, uint *count, nvmlSample_t *out) {
    *count = out ? 2 : 100, *value_type = NVML_VALUE_TYPE_UNSIGNED_INT;
    for (uint i = 0; out && i < 2; i++) out[i] = (nvmlSample_t){after + 1 + i, {.uiVal = 10 * type + i}};
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetRetiredPages_v2(nvmlDevice_t device, nvmlPageRetirementCause_t cause, uint *count,
                                          unsigned long long *addresses, unsigned long long *times) {
    if (too_small(count, 2)) return NVML_ERROR_INSUFFICIENT_SIZE;
    for (uint i = 0; i < 2; i++) addresses[i] = 1ull << (62 + i), times[i] = cause + i;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPgpuMetadataString(nvmlDevice_t device, char *out, uint *size) {
    if (too_small(size, 3001)) return NVML_ERROR_INSUFFICIENT_SIZE;
    memset(out, 'x', 3000), out[3000] = 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetVgpuMetadata(nvmlDevice_t device, nvmlVgpuPgpuMetadata_t *out, uint *size) {
    if (too_small(size, sizeof *out + 1000)) return NVML_ERROR_INSUFFICIENT_SIZE;
    memset(out, 7, *size), out->opaqueDataSize = 1000;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlGetVgpuCompatibility(nvmlVgpuMetadata_t *guest, nvmlVgpuPgpuMetadata_t *host,
                                      nvmlVgpuPgpuCompatibility_t *out) {
    if (!guest || !host) return NVML_ERROR_INVALID_ARGUMENT;
    out->vgpuVmCompatibility = ((char *)(host + 1))[999], out->compatibilityLimitCode = NVML_VGPU_COMPATIBILITY_LIMIT_OTHER;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetGspFirmwareVersion(nvmlDevice_t device, char *version) {
    strcpy(version, "580.1");
    return NVML_SUCCESS;
}
