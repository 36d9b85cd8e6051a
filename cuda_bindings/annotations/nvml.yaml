module: nvml
convention: exceptions
headers: [nvml.h]
status: nvmlReturn_t
missing: _NVMLRETURN_T_INTERNAL_LOADING_ERROR
prefixes: [nvml, NVML_]
symbol_names: true
short_members: true
error:
  name: NvmlError
  base: DescribedError
  describer: nvmlErrorString
  too_small: NVML_ERROR_INSUFFICIENT_SIZE
class_per_status: true

# The library comes with the driver, so it may return values that the toolkit's header lacks.
first_names: {CPERType: CPER_ACCESS_TYPE_GPU, EventDataType: NVML_EVENT GPU_OPERATIONAL_EVENT}
newer_members:
  EventDataType: {NVML_EVENT: 0, EVENT: 0, GPU_OPERATIONAL_EVENT: 1}
  NvlinkVersion: {VERSION_6_0: 8, NVLINK_VERSION_6_0: 8}
  Return:
    ERROR_NOT_READY: 27
    ERROR_GPU_NOT_FOUND: 28
    ERROR_INVALID_STATE: 29
    ERROR_RESET_TYPE_NOT_SUPPORTED: 30

tracked:
  nvmlEventSet_t:
    {create: nvmlEventSetCreate, destroy: nvmlEventSetFree, shared: nvmlDeviceRegisterEvents nvmlEventSetWait}
  nvmlSystemEventSet_t:
    create: nvmlSystemEventSetCreate
    destroy: nvmlSystemEventSetFree
    shared: nvmlSystemRegisterEvents nvmlSystemEventSetWait
    field: set
  nvmlGpmSample_t: {create: nvmlGpmSampleAlloc, destroy: nvmlGpmSampleFree}

respellings: {nv_link: nvlink, p2_p: p2p, ki_b: kib}
reserved_fields: [device, flags, max, min, size]
python_names:
  BAR1Memory.dtype: ba_r1memory_dtype
  VgpuTypeBar1Info_v1.dtype: vgpu_type_bar1info_v1_dtype
  VgpuTypeBar1Info_v1.bar1Size: bar1size
  NVML_FAN_POLICY_TEMPERATURE_CONTINOUS_SW: TEMPERATURE_CONTINUOUS_SW
  NVML_NVLINK_POWER_STATE_LOW: LOW_SPEED
  nvmlEventTypePState: PSTATE
  NvlinkNvlePrivateInfo_v1.data: data_
  PerfMetricControllerSample.data: data_
  nvmlDeviceGetNvLinkTelemetrySamples_v1: device_get_nv_link_telemetry_samples_v1
  nvmlProcessInfo_v2_t: ProcessInfo
  sizeKiB: size_ki_b
  nvmlDeviceGetClockOffsets.type: clock_type
  nvmlDeviceGetHandleByUUIDV.value: uuid
  nvmlDeviceGetTemperatureV.sensorType: sensorType
  nvmlDeviceSetDramEncryptionMode.encryptionState: dram_encryption
  nvmlDeviceSetHostname_v1.value: hostname
  nvmlDeviceSetNvLinkDeviceLowPowerThreshold.lowPwrThreshold: threshold
  nvmlSystemEventSetFree.set: event_set
  nvmlSystemEventSetWait.dataSize: buffer_size
  nvmlSystemEventSetWait.set: event_set
  nvmlSystemEventSetWait.timeoutms: timeout_ms
  nvmlSystemRegisterEvents.set: event_set

by_major:
  12:
    functions:
      nvmlDeviceGetPlatformInfo: {platformInfo: out nvmlPlatformInfo_v1_t}
    newer_members: # NVIDIA's cuda-core for CUDA 12 reads these as it is imported
      BrandType: {BRAND_NVIDIA_DLA: 17, BRAND_NVIDIA_VGAMEDEV: 18, BRAND_NVIDIA_NPU: 19}
      ClocksEventReasons: {EVENT_REASON_BOARD_LIMIT: 512, EVENT_REASON_RELIABILITY: 1024}
      DeviceAddressingModeType:
        {DEVICE_ADDRESSING_MODE_NONE: 0, DEVICE_ADDRESSING_MODE_HMM: 1, DEVICE_ADDRESSING_MODE_ATS: 2}

constants: [NVML_GRID_LICENSE_FEATURE_MAX_COUNT NVML_MAX_GPU_UTILIZATIONS NVML_NVLINK_MAX_LINKS]
member_prefixes: {NvlinkVersion: NVLINK_}
macro_enums:
  AdaptiveClockingInfoStatus: NVML_ADAPTIVE_CLOCKING_INFO_STATUS_
  AffinityScope: NVML_AFFINITY_SCOPE_
  BusType: NVML_BUS_TYPE_
  C2CPowerState: NVML_C2C_POWER_STATE_
  CCAcceptingClientRequests: NVML_CC_ACCEPTING_CLIENT_REQUESTS_
  CCSystemCpuCaps: NVML_CC_SYSTEM_CPU_CAPS_
  CCSystemDevtoolsMode: NVML_CC_SYSTEM_DEVTOOLS_MODE_
  CCSystemEnvironment: NVML_CC_SYSTEM_ENVIRONMENT_
  CCSystemFeature: NVML_CC_SYSTEM_FEATURE_
  CCSystemGpus: NVML_CC_SYSTEM_GPUS_
  CCSystemMultiGpu: NVML_CC_SYSTEM_MULTIGPU_
  ClocksEventReasons: nvmlClocks(EventReason(?!All).+|ThrottleReasonHw.+)
  ComputeInstanceEngineProfile: NVML_COMPUTE_INSTANCE_ENGINE_PROFILE_
  ComputeInstanceProfile: NVML_COMPUTE_INSTANCE_(PROFILE_(?!CAPS).+)
  ComputeInstanceProfileCaps: NVML_COMPUTE_INSTANCE_PROFILE_CAPS_
  DeviceArch: NVML_DEVICE_ARCH_
  DeviceMig: NVML_DEVICE_MIG_
  EncoderQuery: NVML_ENCODER_QUERY_
  EventType: nvmlEvent(?:Type|(?=Mig))(?!All)(.+)
  FanControlPolicy: NVML_FAN_POLICY_
  FieldId: NVML_FI_
  GpuFabricHealthMaskAccessTimeout: NVML_GPU_FABRIC_HEALTH_MASK_ACCESS_TIMEOUT_RECOVERY_
  GpuFabricHealthMaskDegradedBw: NVML_GPU_FABRIC_HEALTH_MASK_DEGRADED_BW_
  GpuFabricHealthMaskIncorrectConfiguration: NVML_GPU_FABRIC_HEALTH_MASK_INCORRECT_CONFIGURATION_
  GpuFabricHealthMaskRouteRecovery: NVML_GPU_FABRIC_HEALTH_MASK_ROUTE_RECOVERY_
  GpuFabricHealthMaskRouteUnhealthy: NVML_GPU_FABRIC_HEALTH_MASK_ROUTE_UNHEALTHY_
  GpuFabricHealthSummary: NVML_GPU_FABRIC_HEALTH_SUMMARY_
  GpuFabricState: NVML_GPU_FABRIC_STATE_
  GpuInstanceProfile: NVML_GPU_INSTANCE_(PROFILE_(?!CAPS).+)
  GpuInstanceProfileCaps: NVML_GPU_INSTANCE_PROFILE_CAPS_
  GridLicenseExpiryEnum: NVML_GRID_LICENSE_EXPIRY_
  GridLicenseState: NVML_GRID_LICENSE_STATE_
  InitFlag: NVML_INIT_FLAG_
  NvFBCSessionFlag: NVML_NVFBC_SESSION_FLAG_
  NvlinkFirmwareUcodeType: NVML_NVLINK_FIRMWARE_UCODE_TYPE_
  NvlinkLowPowerThreshold: NVML_NVLINK_LOW_POWER_THRESHOLD_(?!UNIT)(.+)
  NvlinkLowPowerThresholdUnit: NVML_NVLINK_LOW_POWER_THRESHOLD_(UNIT_.+)
  NvlinkPowerState: NVML_NVLINK_POWER_STATE_
  NvlinkState: NVML_NVLINK_STATE_
  PcieAtomicsCap: NVML_PCIE_ATOMICS_(?:CAP_|OPS_(?=MAX))(.+)
  PcieLinkMaxSpeed: NVML_PCIE_LINK_MAX_
  PowerMizerMode: NVML_POWER_MIZER_MODE_
  PowerScope: NVML_POWER_SCOPE_
  PowerSmoothingProfileParam: NVML_POWER_SMOOTHING_PROFILE_PARAM_
  PowerSource: NVML_POWER_SOURCE_
  RUSD: NVML_RUSD_
  SystemEventType: nvmlSystemEventType(?!Count)(.+)
  VgpuPgpu: NVML_VGPU_PGPU_(.+_MODE)
  VgpuPgpuVirtualizationCapMigration: NVML_VGPU_PGPU_VIRTUALIZATION_CAP_MIGRATION_
  VgpuSchedulerArr: NVML_VGPU_SCHEDULER_ARR_
  VgpuSchedulerEngineType: NVML_VGPU_SCHEDULER_ENGINE_TYPE_
  VgpuSchedulerPolicy: NVML_VGPU_SCHEDULER_POLICY_
  VgpuVirtualizationCapMigration: NVML_VGPU_VIRTUALIZATION_CAP_MIGRATION_

array_classes:
  - BridgeChipInfo ClkMonFaultInfo ComputeInstancePlacement EccSramUniqueUncorrectedErrorEntry
  - EncoderSessionInfo FBCSessionInfo FieldValue GpuInstancePlacement GridLicensableFeature HwbcEntry
  - PRMCounter ProcessDetail ProcessInfo ProcessUtilizationInfo ProcessUtilizationSample Sample
  - SystemEventData UnitFanInfo VgpuInstanceUtilizationInfo VgpuInstanceUtilizationSample
  - VgpuProcessUtilizationInfo VgpuProcessUtilizationSample VgpuSchedulerLogEntry
  - CoreRailMetrics NvlinkTelemetrySample ObservedMetrics PerfMetricControllerSample PerfMetrics*Sample
  - NvlinkFirmwareVersion PmgrPwrTuple PwrModel* RailMetrics

version_macros: {GpmMetricsGet: NVML_GPM_METRICS_GET_VERSION, GpmSupport: NVML_GPM_SUPPORT_VERSION}

struct_fields:
  ActiveVgpuInstanceInfo.vgpuInstances VgpuTypeIdInfo.vgpuTypeIds: list vgpuCount
  EccSramUniqueUncorrectedErrorCounts.entries: list entryCount
  EventSetGetContextData.data: list dataSize
  GetCPER.buffer NvlinkTelemetrySample.samples: written
  NvlinkTelemetrySamples.telemetrySamples: list telemetryCount
  PRMCounterList.counters: list numCounters
  ProcessDetailList.procArray: list numProcArrayEntries
  ProcessesUtilizationInfo.procUtilArray: list processSamplesCount
  SystemEventSetWaitRequest.data: list dataSize
  VgpuCreatablePlacementInfo.placementIds VgpuPlacementList.placementIds: list count
  VgpuInstancesUtilizationInfo.vgpuUtilArray: list vgpuInstanceCount
  VgpuProcessesUtilizationInfo.vgpuProcUtilArray: list vgpuProcessCount
  BridgeChipHierarchy.bridgeChipInfo: counted bridgeCount
  ClkMonStatus.clkMonList: counted clkMonListSize
  ConfComputeGpuAttestationReport.attestationReport: counted attestationReportSize
  ConfComputeGpuAttestationReport.cecAttestationReport: counted cecAttestationReportSize
  ConfComputeGpuCertificate.attestationCertChain: counted attestationCertChainSize
  ConfComputeGpuCertificate.certChain: counted certChainSize
  GpmMetricsGet.metrics: counted numMetrics
  GpuFabricInfo.cliques: counted numCliques
  GridLicensableFeatures.gridLicensableFeatures: counted licensableFeaturesCount
  NvlinkFirmwareInfo.firmwareVersion: counted numValidEntries
  NvlinkGetRemapTableInfo.*RemapTabAddr: counted remapTabSize
  NvlinkNvlePrivateInfo.data: counted size
  NvlinkSupportedBwModes.bwModes: counted totalBwModes
  PerfMetricsSample.controllerData: counted numControllerData
  PerfMetricsSamples.samples: counted numSamples
  PwrModelMetricsDlppm1xDramclkEstimates.estimatedMetrics: counted numEstimatedMetrics
  PwrModelMetricsPfpp1x.estimatedMetrics: counted numVfPoints
  PRMTLV.inData PRMTLV.outData: bytes dataSize
  UUID.value: bytes

struct_buffers:
  GetCPER:
    buffer: {writes: bufferSize}
  NvlinkTelemetrySample:
    samples: {writes: 8 sampleCount}

functions:
  # Single values that sit beside a count, or are one.
  nvml*GetEncoderStats: {averageFps averageLatency: out}
  nvmlDeviceGetSamples nvmlDeviceGetVgpuUtilization: {sampleValType: out}

  # Strings.
  nvmlSystemGetDriverVersion nvmlSystemGetNVMLVersion nvmlVgpuInstanceGetVmDriverVersion:
    {version: out_text length, length: constant NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE}
  nvmlSystemGetProcessName: {name: out_text length, length: constant 4096}
  nvmlSystemGetDriverBranch:
    {branchInfo: request gives branch, length: constant NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE}
  nvmlDeviceGetName: {name: out_text length, length: constant NVML_DEVICE_NAME_V2_BUFFER_SIZE}
  nvmlDeviceGetSerial: {serial: out_text length, length: constant NVML_DEVICE_SERIAL_BUFFER_SIZE}
  nvmlDeviceGetUUID: {uuid: out_text length, length: constant NVML_DEVICE_UUID_V2_BUFFER_SIZE}
  nvmlDeviceGetBoardPartNumber:
    {partNumber: out_text length, length: constant NVML_DEVICE_PART_NUMBER_BUFFER_SIZE}
  nvmlDeviceGetInforomVersion nvmlDeviceGetInforomImageVersion:
    {version: out_text length, length: constant NVML_DEVICE_INFOROM_VERSION_BUFFER_SIZE}
  nvmlDeviceGetVbiosVersion:
    {version: out_text length, length: constant NVML_DEVICE_VBIOS_VERSION_BUFFER_SIZE}
  nvmlDeviceGetGspFirmwareVersion: {version: out_text NVML_GSP_FIRMWARE_VERSION_BUF_SIZE}
  nvmlDeviceGetPgpuMetadataString: {pgpuMetadata: out_text bufferSize, bufferSize: room}
  nvmlVgpuTypeGetClass nvmlVgpuTypeGetName:
    {vgpuTypeClass vgpuTypeName: out_text size, size: room NVML_DEVICE_NAME_BUFFER_SIZE}
  nvmlVgpuTypeGetLicense:
    {vgpuTypeLicenseString: out_text size, size: constant NVML_GRID_LICENSE_BUFFER_SIZE}
  nvmlVgpuInstanceGetVmID nvmlVgpuInstanceGetUUID nvmlVgpuInstanceGetMdevUUID:
    {vmId uuid mdevUuid: out_text size, size: constant NVML_DEVICE_UUID_BUFFER_SIZE}
  nvmlVgpuInstanceGetGpuPciId:
    {vgpuPciId: out_text length, length: room NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE}

  # Lists.
  nvmlSystemGetHicVersion: {hwbcCount: room, hwbcEntries: out_items hwbcCount}
  nvmlSystemGetTopologyGpuSet nvmlDeviceGetTopologyNearestGpus: {count: room, deviceArray: out_items count}
  nvmlUnitGetDevices: {deviceCount: room, devices: out_items deviceCount}
  nvmlDeviceGetMemoryAffinity: {nodeSet: out_items nodeSetSize}
  nvmlDeviceGetCpuAffinity*: {cpuSet: out_items cpuSetSize}
  nvmlDeviceGetSupported*Clocks: {count: room, clocksMHz: out_items count}
  nvmlDeviceGetSupportedPerformanceStates: # its size is in bytes
    {pstates: out_items NVML_MAX_GPU_PERF_PSTATES, size: constant 64}
  nvml*GetEncoderSessions nvml*GetFBCSessions:
    {sessionCount: room, sessionInfo sessionInfos: out_items sessionCount}
  nvmlDeviceGet*RunningProcesses: {infoCount: room, infos: out_items infoCount}
  nvml*GetAccountingPids: {count: room, pids: out_items count}
  nvmlDeviceGetRetiredPages: {pageCount: room, addresses timestamps: out_items pageCount}
  nvmlDeviceGetSamples: {sampleCount: room, samples: out_items sampleCount}
  nvmlDeviceGetProcessUtilization: {processSamplesCount: room, utilization: out_items processSamplesCount}
  nvmlDeviceGetSupportedVgpus nvmlDeviceGetCreatableVgpus nvmlDeviceGetActiveVgpus:
    {vgpuCount: room, vgpuTypeIds vgpuInstances: out_items vgpuCount}
  nvmlDeviceGetVgpuUtilization:
    {vgpuInstanceSamplesCount: room, utilizationSamples: out_items vgpuInstanceSamplesCount}
  nvmlDeviceGetVgpuProcessUtilization:
    {vgpuProcessSamplesCount: room, utilizationSamples: out_items vgpuProcessSamplesCount}
  nvml*InstancePossiblePlacements: {count: room, placements: out_items count}
  # These two cannot be asked for the count; a GPU has at most 8 slices.
  nvmlDeviceGetGpuInstances nvmlGpuInstanceGetComputeInstances:
    {count: room 256, gpuInstances computeInstances: out_items count}
  nvmlDeviceGetFieldValues: {valuesCount: length_of values, values: queries returned}
  nvmlDeviceClearFieldValues: {valuesCount: length_of values, values: queries}

  # Structs that are inputs.
  nvmlDeviceSetClockOffsets: {info: in}
  nvmlDeviceSetTemperatureThreshold: {temp: in}
  nvmlDeviceSetNvLinkUtilizationControl: {control: in}
  nvmlDeviceSetNvlinkBwMode: {setBwMode: in}
  nvmlDeviceSetPowerMizerMode: {powerMizerMode: in}
  nvmlDeviceModifyDrainState nvmlDeviceQueryDrainState nvmlDeviceRemoveGpu nvmlDeviceDiscoverGpus: {pciInfo: in}
  nvml*SetVgpuSchedulerState: {pScheduler pSchedulerState: in}
  nvmlSetVgpuVersion: {vgpuVersion: in}
  nvmlGetVgpuCompatibility: {vgpuMetadata pgpuMetadata: in}
  nvmlDevicePowerSmoothing*: {profile state: in}
  nvmlDeviceWorkloadPowerProfile*RequestedProfiles: {requestedProfiles: in}
  nvmlDeviceWorkloadPowerProfileUpdateProfiles: {updateProfiles: in}
  nvmlDeviceSetMemoryLimits: {limits: in}
  nvmlDeviceSetNvlinkNvleReady: {setNvleReady: in}
  nvmlDeviceSetupNvlinkNvleEncryptionKey: {encryptionKey: in}
  nvmlDeviceLockNvlinkRemapTable: {remapTableLockInfo: in written}
  nvmlGpmMetricsGet: {metricsGet: in written}

  # Structs that are outputs.
  nvmlDeviceGetGpuInstanceProfileInfoV nvmlDeviceGetGpuInstanceProfileInfoByIdV:
    {info: out nvmlGpuInstanceProfileInfo_v3_t}
  nvmlVgpuInstanceGetMetadata nvmlDeviceGetVgpuMetadata:
    {vgpuMetadata pgpuMetadata: out_sized bufferSize, bufferSize: room 256}

  # Structs that only carry a call's arguments and results.
  nvmlDeviceGetHandleByUUIDV: {uuid: request type value}
  nvmlDeviceGetFanSpeedRPM: {fanSpeed: request fan gives speed}
  nvmlDeviceGetTemperatureV: {temperature: request sensorType gives temperature}
  nvmlDeviceGetMarginTemperature: {marginTempInfo: request gives marginTemperature}
  nvmlDeviceGetClockOffsets: {info: request type pstate gives all}
  nvmlDeviceGetPerformanceModes nvmlDeviceGetCurrentClockFreqs: {perfModes currentClockFreqs: request gives str}
  nvmlDeviceGetDramEncryptionMode: {current pending: request gives encryptionState}
  nvmlDeviceSetDramEncryptionMode: {dramEncryption: request encryptionState}
  nvmlDeviceGetRunningProcessDetailList: {plist: request mode gives all}
  nvmlDeviceGetConfComputeGpuAttestationReport: {gpuAtstReport: request nonce gives all}
  nvmlSystemGetConfComputeKeyRotationThresholdInfo: {pKeyRotationThrInfo: request gives attackerAdvantage}
  nvmlSystemSetConfComputeKeyRotationThresholdInfo: {pKeyRotationThrInfo: request maxAttackerAdvantage}
  nvmlDeviceGetProcessesUtilizationInfo nvmlDeviceGetVgpuProcessesUtilizationInfo:
    {procesesUtilInfo vgpuProcUtilInfo: request lastSeenTimeStamp gives all}
  nvmlDeviceSetPowerManagementLimit: {powerValue: request powerScope powerValueMw}
  nvmlDeviceSetNvLinkDeviceLowPowerThreshold: {info: request lowPwrThreshold}
  nvmlSystemEventSetCreate: {request: request gives set}
  nvmlSystemEventSetFree: {request: request set}
  nvmlSystemRegisterEvents: {request: request eventTypes set}
  nvmlSystemEventSetWait: {request: "request set timeoutms dataSize gives data:numEvent"}
  nvml*GetVgpuHeterogeneousMode: {pHeterogeneousMode: request gives mode}
  nvml*SetVgpuHeterogeneousMode: {pHeterogeneousMode: request mode}
  nvmlVgpuInstanceGetPlacementId: {pPlacement: request gives placementId}
  nvmlVgpuInstanceGetRuntimeStateSize: {pState: request gives size}
  nvmlDeviceGetVgpuType*Placements: {pPlacementList: "request mode? gives all"}
  nvmlVgpuTypeGetMaxInstancesPerGpuInstance: {pMaxInstance: request vgpuTypeId gives maxInstancePerGI}
  nvmlGpuInstanceGetVgpuTypeCreatablePlacements: {pCreatablePlacementInfo: request vgpuTypeId gives all}
  nvml*GetVgpuScheduler*:
    pSchedulerStateInfo pSchedulerLogInfo: request engineId=NVML_VGPU_SCHEDULER_ENGINE_TYPE_GRAPHICS gives all
  nvmlDeviceGetCapabilities: {caps: request gives capMask}
  nvmlDeviceGetUnrepairableMemoryFlag: {unrepairableMemoryStatus: request gives bUnrepairableMemory}
  nvmlDeviceGetPdi: {pdi: request gives value}
  nvmlDeviceGetHostname: {hostname: request gives value}
  nvmlDeviceSetHostname: {hostname: request value}
  nvmlDeviceReadWritePRM: {buffer: request inData gives status outData}
  nvmlDeviceReadPRMCounters: {counterList: request counters gives counters}
  nvmlDeviceSetRusdSettings: {settings: request pollMask}
  nvmlDeviceGetAccountingStats_v2: {stats: request pid=0 gives all}
  nvmlDeviceGetMemoryLimits: {limits: request nameSpace=None gives all}
  nvmlDeviceGetNvLinkTelemetrySamples: {samples: request telemetrySamples=None gives all}
  nvmlDeviceSetNvlinkBwModeAsync: {setBwModeAsync: request bSetBest=0 bwMode=0 gives all}
  nvmlSystemGetCPER: {cper: request cursor=None gives all}
  nvmlEventSetWait_v3: {params: request timeoutMs gives all}
  nvmlEventSetGetContextInfo nvmlEventSetGetGpuOperationalEventContextLegacyXid: {params: request index gives all}
  nvmlEventSetGetContextData: {params: "request index gives data:bytes"}
