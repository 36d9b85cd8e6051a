/* A stand-in for libnvidia-ml: two GPUs, the second with MIG instances in slots 0 and 2.
 * Answers depend on the arguments, so that a test sees which ones arrived. Setters change only this file's state. */
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef unsigned int uint;
typedef unsigned long long ullong;

enum { GPUS = 2, HANDLES = 4, FANS = 2, LINKS = 3, AUTOMATIC_FAN_SPEED = 30 };

static struct nvmlDevice_st {
    uint persistent, pending_mig_mode, manual_fan_speed[FANS], replays_cleared;
} devices[HANDLES];
static int initialised, event_sets, bound_to_cpus;

typedef struct {
    nvmlDevice_t device;
    ullong types;
} EventSet;

int fake_event_sets(void) { return event_sets; }
int fake_bound_to_cpus(void) { return bound_to_cpus; }

#define REQUIRE(condition, status) \
    if (!(condition)) return NVML_ERROR_##status
#define FUNCTION(name, parameters, ...)          \
    nvmlReturn_t nvml##name parameters {         \
        REQUIRE(initialised, UNINITIALIZED);     \
        __VA_ARGS__;                             \
        return NVML_SUCCESS;                     \
    }
#define LIST(...) , ##__VA_ARGS__
/* In the body, `n` is the device's number. */
#define DEVICE(name, parameters, ...)                                                    \
    FUNCTION(Device##name, (nvmlDevice_t device LIST parameters),                        \
             REQUIRE(device >= devices && device < devices + HANDLES, INVALID_ARGUMENT); \
             __attribute__((unused)) uint n = device - devices; __VA_ARGS__)
#define VALUE(name, type, value) DEVICE(name, (type *out), *out = value)
#define TEXT(name, ...) DEVICE(name, (char *out, uint size), snprintf(out, size, __VA_ARGS__))
#define UUID "-00000000-0000-0000-0000-00000000000%u"
#define BUS_ID "00000001:1%u:00.0"

nvmlReturn_t nvmlInit_v2(void) { return initialised++, NVML_SUCCESS; }
FUNCTION(Shutdown, (void), initialised--)
const char *nvmlErrorString(nvmlReturn_t status) { return status ? "fake failure" : "success"; }

FUNCTION(SystemGetDriverVersion, (char *out, uint size), snprintf(out, size, "580.65.06"))
FUNCTION(SystemGetNVMLVersion, (char *out, uint size), snprintf(out, size, "13.580.65.06"))
FUNCTION(SystemGetCudaDriverVersion, (int *out), *out = 13000)
FUNCTION(SystemGetDriverBranch, (nvmlSystemDriverBranchInfo_t *out, uint size), strcpy(out->branch, "r580_00"))
FUNCTION(SystemGetProcessName, (uint pid, char *out, uint size), snprintf(out, size, "process %u", pid))
FUNCTION(SystemGetTopologyGpuSet, (uint cpu, uint *count, nvmlDevice_t *out),
         if (*count) *out = &devices[cpu / 64 % GPUS];
         *count = 1)

FUNCTION(DeviceGetCount_v2, (uint *out), *out = GPUS)
FUNCTION(DeviceGetHandleByIndex_v2, (uint index, nvmlDevice_t *out), REQUIRE(index < GPUS, INVALID_ARGUMENT);
         *out = &devices[index])
FUNCTION(DeviceGetHandleByUUID, (const char *uuid, nvmlDevice_t *out), uint n;
         REQUIRE(sscanf(uuid, "GPU" UUID, &n) == 1 ? n < GPUS
                                                   : sscanf(uuid, "MIG" UUID, &n) == 1 && n >= GPUS && n < HANDLES,
                 NOT_FOUND);
         *out = &devices[n])
FUNCTION(DeviceGetHandleByPciBusId_v2, (const char *id, nvmlDevice_t *out), uint domain, bus;
         REQUIRE(sscanf(id, "%x:%x:", &domain, &bus) == 2 && domain == 1 && bus - 0x10 < GPUS, NOT_FOUND);
         *out = &devices[bus - 0x10])

VALUE(GetIndex, uint, n)
TEXT(GetUUID, "%s" UUID, n < GPUS ? "GPU" : "MIG", n)
TEXT(GetName, "Fake GPU %u", n)
TEXT(GetSerial, "serial %u", n)
VALUE(GetNumaNodeId, uint, 3)
VALUE(GetArchitecture, nvmlDeviceArchitecture_t, n ? 99 : NVML_DEVICE_ARCH_HOPPER)
VALUE(GetBrand, nvmlBrandType_t, getenv("FAKE_NVML_BRAND") ? atoi(getenv("FAKE_NVML_BRAND")) : NVML_BRAND_TESLA)
VALUE(GetModuleId, uint, 4)
VALUE(GetMinorNumber, uint, 5)
DEVICE(GetC2cModeInfoV, (nvmlC2cModeInfo_v1_t *out), out->isC2cEnabled = 1)
VALUE(GetPersistenceMode, nvmlEnableState_t, device->persistent)
DEVICE(SetPersistenceMode, (nvmlEnableState_t mode), device->persistent = mode)
DEVICE(GetCudaComputeCapability, (int *major, int *minor), *major = 9, *minor = n)
VALUE(GetDisplayMode, nvmlEnableState_t, NVML_FEATURE_ENABLED)
VALUE(GetDisplayActive, nvmlEnableState_t, NVML_FEATURE_DISABLED)
DEVICE(GetAttributes_v2, (nvmlDeviceAttributes_t *out), *out = (nvmlDeviceAttributes_t){1, 2, 3, 4, 5, 6, 7, 8, 9})
DEVICE(GetUtilizationRates, (nvmlUtilization_t *out), out->gpu = 70, out->memory = 20)
DEVICE(GetMemoryInfo_v2, (nvmlMemory_v2_t *out), REQUIRE(out->version == nvmlMemory_v2, ARGUMENT_VERSION_MISMATCH);
       out->total = 1ull << 36, out->reserved = 1, out->used = 2, out->free = out->total - 3)
DEVICE(GetBAR1MemoryInfo, (nvmlBAR1Memory_t *out), out->bar1Total = 10, out->bar1Free = 6, out->bar1Used = 4)
DEVICE(GetComputeRunningProcesses_v3, (uint *count, nvmlProcessInfo_t *out), uint room = *count; *count = 2;
       REQUIRE(room >= 2, INSUFFICIENT_SIZE);
       for (uint i = 0; i < 2; i++) out[i] = (nvmlProcessInfo_t){100 + i, n == 1 ? NVML_VALUE_NOT_AVAILABLE : 4096,
                                                                n < GPUS ? -1 : 7, n < GPUS ? -1 : 8})
#ifdef nvmlRepairStatus_v1
DEVICE(GetAddressingMode, (nvmlDeviceAddressingMode_t *out),
       out->value = n ? NVML_DEVICE_ADDRESSING_MODE_NONE : NVML_DEVICE_ADDRESSING_MODE_ATS)
DEVICE(GetRepairStatus, (nvmlRepairStatus_t *out), out->bChannelRepairPending = 1, out->bTpcRepairPending = 0)
#endif

/* Topology */
DEVICE(GetMemoryAffinity, (uint size, unsigned long *out, nvmlAffinityScope_t scope),
       memset(out, 0, size * sizeof *out), out[0] = scope == NVML_AFFINITY_SCOPE_SOCKET ? 3 : 2)
DEVICE(GetCpuAffinityWithinScope, (uint size, unsigned long *out, nvmlAffinityScope_t scope),
       memset(out, 0, size * sizeof *out), out[0] = scope == NVML_AFFINITY_SCOPE_SOCKET ? 15 : 5;
       if (size > 1) out[1] = n)
DEVICE(SetCpuAffinity, (), bound_to_cpus = 1)
DEVICE(ClearCpuAffinity, (), bound_to_cpus = 0)
DEVICE(GetTopologyNearestGpus, (nvmlGpuTopologyLevel_t level, uint *count, nvmlDevice_t *out),
       if (*count && level >= NVML_TOPOLOGY_NODE) *out = &devices[!n];
       *count = level >= NVML_TOPOLOGY_NODE)
DEVICE(GetTopologyCommonAncestor, (nvmlDevice_t other, nvmlGpuTopologyLevel_t *out),
       *out = other == device ? NVML_TOPOLOGY_INTERNAL : NVML_TOPOLOGY_NODE)
DEVICE(GetP2PStatus, (nvmlDevice_t other, nvmlGpuP2PCapsIndex_t index, nvmlGpuP2PStatus_t *out),
       *out = (nvmlGpuP2PStatus_t)index)
DEVICE(GetNvLinkVersion, (uint link, uint *out), *out = n ? 8 : link < 2 ? NVML_NVLINK_VERSION_2_2 + link : 0)
DEVICE(GetNvLinkState, (uint link, nvmlEnableState_t *out), *out = link == 0)

/* Clocks */
DEVICE(GetAutoBoostedClocksEnabled, (nvmlEnableState_t *now, nvmlEnableState_t *usual), *now = 1, *usual = 0)
VALUE(GetCurrentClocksEventReasons, ullong, n ? 0 : nvmlClocksEventReasonGpuIdle | nvmlClocksEventReasonSwPowerCap)
VALUE(GetSupportedClocksEventReasons, ullong, n ? 0x7ff : nvmlClocksEventReasonAll)
DEVICE(GetClock, (nvmlClockType_t type, nvmlClockId_t id, uint *out), *out = 1000 + 10 * type + id)
DEVICE(GetMaxClockInfo, (nvmlClockType_t type, uint *out), *out = 2000 + type)
DEVICE(GetMaxCustomerBoostClock, (nvmlClockType_t type, uint *out), *out = 3000 + type)
DEVICE(GetMinMaxClockOfPState, (nvmlClockType_t type, nvmlPstates_t pstate, uint *low, uint *high),
       *low = 100 + pstate, *high = 900 + type)
DEVICE(GetClockOffsets, (nvmlClockOffset_t *out), out->clockOffsetMHz = 10 * out->type + out->pstate,
       out->minClockOffsetMHz = -200, out->maxClockOffsetMHz = 300)
VALUE(GetPerformanceState, nvmlPstates_t, n ? NVML_PSTATE_UNKNOWN : NVML_PSTATE_2)
DEVICE(GetSupportedPerformanceStates, (nvmlPstates_t *out, uint bytes),
       for (uint i = 0; i < bytes / sizeof *out; i++) out[i] = i < 2 ? 8 * i : NVML_PSTATE_UNKNOWN)
DEVICE(GetDynamicPstatesInfo, (nvmlGpuDynamicPstatesInfo_t *out), memset(out, 0, sizeof *out),
       out->utilization[1].bIsPresent = 1, out->utilization[1].percentage = 50,
       out->utilization[1].incThreshold = 80, out->utilization[1].decThreshold = 20)

/* Cooling */
#define FAN(name, parameters, ...) \
    DEVICE(name, (uint fan LIST parameters), REQUIRE(fan < FANS, INVALID_ARGUMENT); __VA_ARGS__)
VALUE(GetNumFans, uint, FANS)
FAN(GetFanSpeed_v2, (uint *out), *out = device->manual_fan_speed[fan] ?: AUTOMATIC_FAN_SPEED + fan)
FAN(SetFanSpeed_v2, (uint speed), device->manual_fan_speed[fan] = speed)
FAN(SetDefaultFanSpeed_v2, (), device->manual_fan_speed[fan] = 0)
FAN(GetTargetFanSpeed, (uint *out), *out = 40 + fan)
FAN(GetFanControlPolicy_v2, (nvmlFanControlPolicy_t *out),
    *out = device->manual_fan_speed[fan] ? NVML_FAN_POLICY_MANUAL : NVML_FAN_POLICY_TEMPERATURE_CONTINOUS_SW)
DEVICE(GetFanSpeedRPM, (nvmlFanSpeedInfo_t *out), out->speed = 1500 + out->fan)
DEVICE(GetMinMaxFanSpeed, (uint *low, uint *high), *low = 10, *high = 100)
DEVICE(GetCoolerInfo, (nvmlCoolerInfo_t *out),
       out->signalType = n ? NVML_THERMAL_COOLER_SIGNAL_NONE : NVML_THERMAL_COOLER_SIGNAL_VARIABLE,
       out->target = n ? NVML_THERMAL_COOLER_TARGET_NONE : NVML_THERMAL_COOLER_TARGET_GPU_RELATED)
DEVICE(GetTemperature, (nvmlTemperatureSensors_t sensor, uint *out), *out = 45 + sensor)
DEVICE(GetTemperatureV, (nvmlTemperature_t *out), out->temperature = 45 + out->sensorType)
DEVICE(GetTemperatureThreshold, (nvmlTemperatureThresholds_t type, uint *out), *out = 90 + type)
DEVICE(GetMarginTemperature, (nvmlMarginTemperature_t *out), out->marginTemperature = -2)
DEVICE(GetThermalSettings, (uint index, nvmlGpuThermalSettings_t *out), memset(out, 0, sizeof *out), out->count = 2,
       out->sensor[0].controller = NVML_THERMAL_CONTROLLER_LM99, out->sensor[0].defaultMinTemp = -5,
       out->sensor[0].defaultMaxTemp = 95, out->sensor[0].currentTemp = 50 + index,
       out->sensor[0].target = NVML_THERMAL_TARGET_BOARD, out->sensor[1].controller = NVML_THERMAL_CONTROLLER_UNKNOWN,
       out->sensor[1].target = NVML_THERMAL_TARGET_UNKNOWN)

/* PCI */
#define FILL_PCI                                                                                          \
    out->domain = 1, out->bus = 0x10 + n, out->device = 0, out->pciDeviceId = 0x233010de,                 \
    out->pciSubSystemId = 0x16c110de, snprintf(out->busId, sizeof out->busId, BUS_ID, n)
DEVICE(GetPciInfo_v3, (nvmlPciInfo_t *out), FILL_PCI)
DEVICE(GetPciInfoExt, (nvmlPciInfoExt_t *out), REQUIRE(n == 0, NOT_SUPPORTED); FILL_PCI, out->baseClass = 3,
       out->subClass = 2)
VALUE(GetMaxPcieLinkGeneration, uint, 4)
VALUE(GetGpuMaxPcieLinkGeneration, uint, 5)
VALUE(GetCurrPcieLinkGeneration, uint, 3)
VALUE(GetMaxPcieLinkWidth, uint, 16)
VALUE(GetCurrPcieLinkWidth, uint, 8)
VALUE(GetPcieReplayCounter, uint, 6)
DEVICE(GetPcieThroughput, (nvmlPcieUtilCounter_t counter, uint *out), *out = counter == NVML_PCIE_UTIL_TX_BYTES ? 11 : 22)

/* InfoROM */
DEVICE(GetInforomVersion, (nvmlInforomObject_t object, char *out, uint size), snprintf(out, size, "object %d", object))
TEXT(GetInforomImageVersion, "image")
TEXT(GetBoardPartNumber, "part")
VALUE(GetInforomConfigurationChecksum, uint, 1234)
DEVICE(ValidateInforom, (), REQUIRE(n == 0, CORRUPTED_INFOROM))
DEVICE(GetLastBBXFlushTime, (ullong *when, unsigned long *duration), *when = 1700000000, *duration = 12)

#ifdef nvmlVgpuSchedulerStateInfo_v1
FUNCTION(GpuInstanceGetVgpuSchedulerState, (nvmlGpuInstance_t instance, nvmlVgpuSchedulerStateInfo_t *out),
         REQUIRE(out->engineId, INVALID_ARGUMENT); out->schedulerPolicy = 10 * out->engineId)
#endif

/* MIG */
VALUE(IsMigDeviceHandle, uint, n >= GPUS)
DEVICE(GetMigMode, (uint *now, uint *pending), *now = n == 1, *pending = device->pending_mig_mode)
DEVICE(SetMigMode, (uint mode, nvmlReturn_t *activation), device->pending_mig_mode = mode,
       *activation = n == 1 && !mode ? NVML_ERROR_IN_USE : n == 0 && mode ? NVML_ERROR_RESET_REQUIRED : NVML_SUCCESS)
VALUE(GetMaxMigDeviceCount, uint, n == 1 ? 3 : 0)
DEVICE(GetMigDeviceHandleByIndex, (uint slot, nvmlDevice_t *out), REQUIRE(n == 1 && (slot == 0 || slot == 2), NOT_FOUND);
       *out = &devices[GPUS + slot / 2])
DEVICE(GetDeviceHandleFromMigDeviceHandle, (nvmlDevice_t *out), REQUIRE(n >= GPUS, INVALID_ARGUMENT); *out = &devices[1])

/* Fields 1 to 7 have the value types 0 to 6. */
static nvmlReturn_t read_field(nvmlDevice_t device, nvmlFieldValue_t *field) {
    static const nvmlValue_t typed[] = {{.dVal = 1.5},        {.uiVal = 4000000000u}, {.ulVal = ~(~0ul >> 1)},
                                        {.ullVal = 1ull << 63}, {.sllVal = -(1ll << 40)}, {.siVal = -5}, {.usVal = 65000}};
    field->timestamp = 77, field->latencyUsec = 8, field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
    if (field->fieldId - 1 < 7) field->valueType = field->fieldId - 1, field->value = typed[field->fieldId - 1];
    else if (field->fieldId == NVML_FI_DEV_NVLINK_LINK_COUNT) field->value.uiVal = LINKS;
    else if (field->fieldId == NVML_FI_DEV_PCIE_REPLAY_COUNTER)
        field->value.uiVal = device->replays_cleared ? 0 : 60 + field->scopeId;
    else return NVML_ERROR_NOT_SUPPORTED;
    return NVML_SUCCESS;
}
DEVICE(GetFieldValues, (int count, nvmlFieldValue_t *fields), REQUIRE(count > 0, INVALID_ARGUMENT);
       for (int i = 0; i < count; i++) fields[i].nvmlReturn = read_field(device, &fields[i]))
DEVICE(ClearFieldValues, (int count, nvmlFieldValue_t *fields), REQUIRE(count > 0, INVALID_ARGUMENT);
       for (int i = 0; i < count; i++) device->replays_cleared |= fields[i].fieldId == NVML_FI_DEV_PCIE_REPLAY_COUNTER)

/* A set delivers one event of each registered type, lowest bit first, and then times out. */
static void *new_set(void) { return event_sets++, calloc(1, sizeof(EventSet)); }
static void free_set(void *set) { event_sets--, free(set); }
/* Goes on sleeping after a signal. */
void (*fake_while_waiting)(void);
static void time_out(uint milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    if (fake_while_waiting) fake_while_waiting();
    while (nanosleep(&left, &left)) {}
}
static ullong next_event(void *handle) {
    EventSet *set = handle;
    ullong type = set->types & -set->types;
    set->types ^= type;
    return type;
}
#define SUPPORTED_EVENTS (nvmlEventTypePState | nvmlEventTypeXidCriticalError | nvmlEventMigConfigChange)
VALUE(GetSupportedEventTypes, ullong, SUPPORTED_EVENTS)
FUNCTION(EventSetCreate, (nvmlEventSet_t *out), *out = new_set())
FUNCTION(EventSetFree, (nvmlEventSet_t set), free_set(set))
DEVICE(RegisterEvents, (ullong types, nvmlEventSet_t set), REQUIRE(!(types & ~SUPPORTED_EVENTS), NOT_SUPPORTED);
       *(EventSet *)set = (EventSet){device, types})
FUNCTION(EventSetWait_v2, (nvmlEventSet_t set, nvmlEventData_t *out, uint timeout),
         *out = (nvmlEventData_t){((EventSet *)set)->device, next_event(set), 79, 7, 8};
         if (!out->eventType) time_out(timeout);
         REQUIRE(out->eventType, TIMEOUT))
#ifdef nvmlSystemEventSetCreateRequest_v1
FUNCTION(SystemEventSetCreate, (nvmlSystemEventSetCreateRequest_t *request), request->set = new_set())
FUNCTION(SystemEventSetFree, (nvmlSystemEventSetFreeRequest_t *request), free_set(request->set))
FUNCTION(SystemRegisterEvents, (nvmlSystemRegisterEventRequest_t *request),
         ((EventSet *)request->set)->types = request->eventTypes)
FUNCTION(SystemEventSetWait, (nvmlSystemEventSetWaitRequest_t *request), request->numEvent = 0;
         for (ullong type; request->numEvent < request->dataSize && (type = next_event(request->set));)
             request->data[request->numEvent++] = (nvmlSystemEventData_v1_t){type, 0x11100};
         if (!request->numEvent) time_out(request->timeoutms);
         REQUIRE(request->numEvent, TIMEOUT))
#endif
