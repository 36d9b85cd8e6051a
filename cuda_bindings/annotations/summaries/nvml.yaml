# The first line of each function's help(). docs/annotations.md has the format.

# The library and the system
nvmlInit nvmlInitWithFlags: Start NVML. Each call needs a matching shutdown.
nvmlShutdown: Undo one start of NVML.
nvmlErrorString: Return the library's text for a status.
nvmlSystemGetDriverVersion: Return the GPU driver's version.
nvmlSystemGetDriverBranch: Return the branch that the GPU driver was built from.
nvmlSystemGetNVMLVersion: Return NVML's version.
nvmlSystemGetCudaDriverVersion: Return the newest CUDA version that the driver runs, as 1000 * major + 10 * minor.
nvmlSystemGetProcessName: Return the name of the process with that id.
nvmlSystemGetHicVersion: List the host interface cards and their firmware.
nvmlSystemGetTopologyGpuSet: List the GPUs that are close to a CPU.
nvmlSystemGetCPER: Fetch the platform's error records.
nvmlGetExcludedDeviceCount: Return how many GPUs the driver was told to leave out.
nvmlGetExcludedDeviceInfoByIndex: Describe a GPU that the driver was told to leave out.
nvmlUnitGetCount: Return how many S-class enclosures there are.
nvmlUnitGetHandleByIndex: Return the enclosure with that number.
nvmlUnitGetDevices: List an enclosure's GPUs.
nvmlUnitGetFanSpeedInfo nvmlUnitGetLedState nvmlUnitGetPsuInfo nvmlUnitGetTemperature nvmlUnitGetUnitInfo: Return that reading of an S-class enclosure.
nvmlUnitSetLedState: Set the colour of an enclosure's light.

# Finding and identifying GPUs
nvmlDeviceGetCount: Return how many GPUs the machine has, whatever CUDA_VISIBLE_DEVICES says.
nvmlDeviceGetHandleByIndex: Return the GPU with that number, as nvidia-smi counts them.
nvmlDeviceGetHandleByPciBusId: Return the GPU at a PCI address.
nvmlDeviceGetHandleBySerial: Return the GPU with that serial number.
nvmlDeviceGetHandleByUUID nvmlDeviceGetHandleByUUIDV: Return the GPU with that UUID.
nvmlDeviceGetIndex: Return a GPU's number, as nvidia-smi counts them.
nvmlDeviceGetMinorNumber: Return the N of a GPU's /dev/nvidiaN.
nvmlDeviceGetName: Return a GPU's model name.
nvmlDeviceGetBrand: Return a GPU's product line.
nvmlDeviceGetArchitecture: Return a GPU's generation.
nvmlDeviceGetCudaComputeCapability: Return the major and minor version of a GPU's architecture.
nvmlDeviceGetNumGpuCores: Return how many cores a GPU has.
nvmlDeviceGetUUID: Return a GPU's UUID as text.
nvmlDeviceGetSerial: Return the serial number of a GPU's board.
nvmlDeviceGetPdi: Return the number that identifies a GPU's chip.
nvmlDeviceGetBoardId: Return a number that the GPUs of one board share.
nvmlDeviceGetBoardPartNumber: Return the part number of a GPU's board.
nvmlDeviceGetModuleId: Return a GPU's position on its baseboard.
nvmlDeviceGetPlatformInfo: Return a GPU's place in its rack and chassis.
nvmlDeviceGetMultiGpuBoard: Say whether a GPU's board has several.
nvmlDeviceOnSameBoard: Say whether two GPUs are on one board.
nvmlDeviceGetAttributes: Return a MIG device's share of engines and memory.
nvmlDeviceGetCapabilities: Return a mask of a GPU's optional features.
nvmlDeviceGetVbiosVersion: Return the version of a GPU's BIOS.
nvmlDeviceGetGspFirmwareVersion: Return the version of the firmware of a GPU's system processor.
nvmlDeviceGetGspFirmwareMode: Say whether that firmware is in use, and whether that is the default.
nvmlDeviceGetInforomVersion nvmlDeviceGetInforomImageVersion: Return a version from a GPU's InfoROM.
nvmlDeviceGetInforomConfigurationChecksum: Return a checksum of the settings in a GPU's InfoROM.
nvmlDeviceValidateInforom: Raise if a GPU's InfoROM is damaged.
nvmlDeviceGetLastBBXFlushTime: Return when a GPU's black box was last written, and how long that took.
nvmlDeviceGetBBXTimeData: Return the times that a GPU's black box has recorded.
nvmlDeviceGetGpuUptime: Return how long a GPU has been running.
nvmlDeviceGetHostname: Return the host name stored for a GPU.
nvmlDeviceSetHostname: Store a host name for a GPU.

# Modes
nvmlDeviceGetPersistenceMode: Say whether the driver stays loaded while nothing uses a GPU.
nvmlDeviceSetPersistenceMode: Choose whether the driver stays loaded while nothing uses a GPU.
nvmlDeviceGetComputeMode: Say whether many processes, one or none may compute on a GPU.
nvmlDeviceSetComputeMode: Choose whether many processes, one or none may compute on a GPU.
nvmlDeviceGetDriverModel: Return a GPU's current and coming Windows driver model.
nvmlDeviceSetDriverModel: Choose a GPU's Windows driver model.
nvmlDeviceGetGpuOperationMode: Return which of a GPU's features are on, now and after a restart.
nvmlDeviceSetGpuOperationMode: Choose which of a GPU's features are on after a restart.
nvmlDeviceGetDisplayMode: Say whether a display is plugged into a GPU.
nvmlDeviceGetDisplayActive: Say whether a GPU drives a display.
nvmlDeviceGetAddressingMode: Return how a GPU reaches ordinary host memory.
nvmlDeviceGetAPIRestriction: Say whether a group of calls needs root.
nvmlDeviceSetAPIRestriction: Choose whether a group of calls needs root.
nvmlDeviceSetRusdSettings: Choose what the driver publishes in its read-only shared data.
nvmlDeviceQueryDrainState: Say whether a GPU refuses new work.
nvmlDeviceModifyDrainState: Make a GPU refuse new work, or accept it again.
nvmlDeviceRemoveGpu: Detach a GPU from the driver.
nvmlDeviceDiscoverGpus: Attach GPUs that were removed.

# Use and processes
nvmlDeviceGetMemoryInfo: Return a GPU's total, free and used bytes.
nvmlDeviceGetBAR1MemoryInfo: Return the use of the window through which the host reaches a GPU's memory.
nvmlDeviceGetMemoryBusWidth: Return the width of a GPU's memory bus, in bits.
nvmlDeviceGetMemoryLimits: Return limits on the use of a GPU's memory.
nvmlDeviceSetMemoryLimits: Set limits on the use of a GPU's memory.
nvmlDeviceGetUtilizationRates: Return the percentage of the last period in which a GPU ran kernels, and used memory.
nvmlDeviceGetEncoderUtilization nvmlDeviceGetDecoderUtilization nvmlDeviceGetJpgUtilization nvmlDeviceGetOfaUtilization: Return how busy that engine is, and the period of the sample.
nvmlDeviceGetEncoderCapacity: Return a percentage for the capacity of a GPU's video encoder.
nvmlDeviceGetEncoderSessions nvmlVgpuInstanceGetEncoderSessions: List the running sessions of the video encoder.
nvmlDeviceGetEncoderStats nvmlVgpuInstanceGetEncoderStats: Return the video encoder's number of sessions, frame rate and latency.
nvmlDeviceGetFBCSessions nvmlVgpuInstanceGetFBCSessions: List the running sessions of frame buffer capture.
nvmlDeviceGetFBCStats nvmlVgpuInstanceGetFBCStats: Return frame buffer capture's number of sessions, frame rate and latency.
nvmlDeviceGetSamples: Return the driver's samples of one quantity since a time.
nvmlDevicePerfMetricsGetSamples: Return samples of a GPU's performance metrics.
nvmlDeviceGetFieldValues: Read several of a GPU's values by their FieldId. Each has its own status.
nvmlDeviceClearFieldValues: Reset several of a GPU's counters by their FieldId.
nvmlDeviceGetComputeRunningProcesses: List the processes that compute on a GPU.
nvmlDeviceGetGraphicsRunningProcesses: List the processes that draw on a GPU.
nvmlDeviceGetMPSComputeRunningProcesses: List the processes that use a GPU through MPS.
nvmlDeviceGetRunningProcessDetailList: List a GPU's processes, with more detail.
nvmlDeviceGetProcessUtilization nvmlDeviceGetProcessesUtilizationInfo: Return how busy each process has kept a GPU since a time.
nvmlDeviceGetAccountingMode nvmlVgpuInstanceGetAccountingMode: Say whether statistics are kept for each process.
nvmlDeviceSetAccountingMode: Choose whether statistics are kept for each process.
nvmlDeviceGetAccountingBufferSize: Return for how many processes statistics are kept.
nvmlDeviceGetAccountingPids nvmlVgpuInstanceGetAccountingPids: List the processes that have statistics.
nvmlDeviceGetAccountingStats nvmlVgpuInstanceGetAccountingStats: Return one process's statistics.
nvmlDeviceClearAccountingPids nvmlVgpuInstanceClearAccountingPids: Forget the statistics of processes that have ended.
nvmlGpmQueryDeviceSupport: Say whether a GPU has performance monitoring (GPM).
nvmlGpmSampleAlloc: Make room for a GPM sample.
nvmlGpmSampleFree: Free a GPM sample.
nvmlGpmSampleGet nvmlGpmMigSampleGet: Take a GPM sample.
nvmlGpmMetricsGet: Compute metrics from two GPM samples.
nvmlGpmQueryIfStreamingEnabled: Say whether GPM streaming is on.
nvmlGpmSetStreamingEnabled: Turn GPM streaming on or off.

# Clocks
nvmlDeviceGetClock nvmlDeviceGetClockInfo: Return the speed of one of a GPU's clocks, in MHz.
nvmlDeviceGetCurrentClockFreqs: Return the speeds of a GPU's clocks as text.
nvmlDeviceGetMaxClockInfo: Return a clock's top speed, in MHz.
nvmlDeviceGetMaxCustomerBoostClock: Return the top boost speed that a clock is sold with, in MHz.
nvmlDeviceGetMinMaxClockOfPState: Return a clock's range in one performance state, in MHz.
nvmlDeviceGetSupportedMemoryClocks: List the speeds that the memory can be set to, in MHz.
nvmlDeviceGetSupportedGraphicsClocks: List the graphics speeds that go with a memory speed, in MHz.
nvmlDeviceGetApplicationsClock: Return the speed that a clock aims for under load, in MHz.
nvmlDeviceGetDefaultApplicationsClock: Return the default speed that a clock aims for under load, in MHz.
nvmlDeviceSetApplicationsClocks: Set the speeds that the clocks aim for under load, in MHz.
nvmlDeviceResetApplicationsClocks: Restore the speeds that the clocks aim for under load.
nvmlDeviceSetGpuLockedClocks nvmlDeviceSetMemoryLockedClocks: Hold that clock within a range, in MHz.
nvmlDeviceResetGpuLockedClocks nvmlDeviceResetMemoryLockedClocks: Release that clock from its range.
nvmlDeviceGetAutoBoostedClocksEnabled: Say whether clocks rise by themselves, now and by default.
nvmlDeviceSetAutoBoostedClocksEnabled: Choose whether clocks rise by themselves.
nvmlDeviceSetDefaultAutoBoostedClocksEnabled: Choose whether clocks rise by themselves by default.
nvmlDeviceGetClockOffsets nvmlDeviceGetGpcClkVfOffset nvmlDeviceGetMemClkVfOffset: Return a clock's offset from its normal speed.
nvmlDeviceSetClockOffsets nvmlDeviceSetGpcClkVfOffset nvmlDeviceSetMemClkVfOffset: Set a clock's offset from its normal speed.
nvmlDeviceGetGpcClkMinMaxVfOffset nvmlDeviceGetMemClkMinMaxVfOffset: Return the range of a clock's offset.
nvmlDeviceGetAdaptiveClockInfoStatus: Say whether adaptive clocking is on.
nvmlDeviceGetClkMonStatus: Return the faults that the clock monitor has seen.
nvmlDeviceGetCurrentClocksEventReasons nvmlDeviceGetCurrentClocksThrottleReasons: Return a mask of what holds the clocks down now.
nvmlDeviceGetSupportedClocksEventReasons nvmlDeviceGetSupportedClocksThrottleReasons: Return a mask of the reasons for slow clocks that a GPU can report.
nvmlDeviceGetViolationStatus: Return how long a limit has held the clocks down.
nvmlDeviceGetPerformanceState nvmlDeviceGetPowerState: Return a GPU's performance state, of which 0 is the fastest.
nvmlDeviceGetSupportedPerformanceStates: List a GPU's performance states.
nvmlDeviceGetPerformanceModes: Describe a GPU's performance levels as text.
nvmlDeviceGetDynamicPstatesInfo: Return how busy each domain is, and when its performance state changes.

# Power and cooling
nvmlDeviceGetPowerUsage: Return a GPU's power draw, in milliwatts.
nvmlDeviceGetTotalEnergyConsumption: Return the millijoules that a GPU has used since the driver was loaded.
nvmlDeviceGetPowerSource: Say whether a GPU runs on mains or on a battery.
nvmlDeviceGetPowerManagementMode: Say whether a GPU's power can be managed.
nvmlDeviceGetPowerManagementLimit: Return the power limit that was set, in milliwatts.
nvmlDeviceGetPowerManagementDefaultLimit: Return the default power limit, in milliwatts.
nvmlDeviceGetPowerManagementLimitConstraints: Return the range of the power limit, in milliwatts.
nvmlDeviceGetEnforcedPowerLimit: Return the power limit that is in force, in milliwatts.
nvmlDeviceSetPowerManagementLimit: Set the power limit, in milliwatts.
nvmlDeviceGetPowerMizerMode: Return how a GPU trades power for speed.
nvmlDeviceSetPowerMizerMode: Choose how a GPU trades power for speed.
nvmlDeviceGetAdaptiveTgpModeInfo: Return the state of a GPU's adaptive power budget.
nvmlDeviceSetAdaptiveTgpMode: Set the mode of a GPU's adaptive power budget.
nvmlDevicePowerSmoothingSetState: Turn the smoothing of power draw on or off.
nvmlDevicePowerSmoothingActivatePresetProfile: Choose a profile for the smoothing of power draw.
nvmlDevicePowerSmoothingUpdatePresetProfileParam: Change one value in a profile for the smoothing of power draw.
nvmlDeviceWorkloadPowerProfileGetProfilesInfo: Describe the power profiles that a GPU offers.
nvmlDeviceWorkloadPowerProfileGetCurrentProfiles: Return which power profiles are requested, and which are in force.
nvmlDeviceWorkloadPowerProfileSetRequestedProfiles: Request power profiles.
nvmlDeviceWorkloadPowerProfileClearRequestedProfiles: Withdraw requests for power profiles.
nvmlDeviceWorkloadPowerProfileUpdateProfiles: Change which power profiles are requested.
nvmlDeviceGetTemperature nvmlDeviceGetTemperatureV: Return a GPU's temperature, in degrees Celsius.
nvmlDeviceGetMarginTemperature: Return how far a GPU is from the temperature at which it slows down.
nvmlDeviceGetTemperatureThreshold: Return one of a GPU's temperature limits, in degrees Celsius.
nvmlDeviceSetTemperatureThreshold: Set one of a GPU's temperature limits, in degrees Celsius.
nvmlDeviceGetThermalSettings: Return the readings and ranges of a GPU's thermal sensors.
nvmlDeviceGetCoolerInfo: Return how a cooler is driven, and what it cools.
nvmlDeviceGetNumFans: Return how many fans a GPU has.
nvmlDeviceGetFanSpeed nvmlDeviceGetTargetFanSpeed: Return the speed that a fan is meant to have, as a percentage.
nvmlDeviceGetFanSpeedRPM: Return the speed that a fan is meant to have, in turns a minute.
nvmlDeviceGetMinMaxFanSpeed: Return the range that fans can be set in, as percentages.
nvmlDeviceSetFanSpeed: Fix a fan's speed, as a percentage. It then no longer follows the temperature.
nvmlDeviceSetDefaultFanSpeed: Make a fan follow the temperature again.
nvmlDeviceGetFanControlPolicy: Say whether a fan follows the temperature.
nvmlDeviceSetFanControlPolicy: Choose whether a fan follows the temperature.

# Memory errors
nvmlDeviceGetEccMode: Say whether memory errors are corrected, now and after a restart.
nvmlDeviceGetDefaultEccMode: Say whether memory errors are corrected by default.
nvmlDeviceSetEccMode: Choose whether memory errors are corrected after a restart.
nvmlDeviceGetTotalEccErrors: Return a GPU's count of memory errors of one type.
nvmlDeviceGetDetailedEccErrors nvmlDeviceGetMemoryErrorCounter: Return a GPU's count of memory errors, by where they happened.
nvmlDeviceClearEccErrorCounts: Reset a GPU's counts of memory errors.
nvmlDeviceGetSramEccErrorStatus nvmlDeviceGetSramUniqueUncorrectedEccErrorCounts: Return counts of errors in a GPU's on-chip memory.
nvmlDeviceGetRetiredPages: List the pages that were taken out of use after errors.
nvmlDeviceGetRetiredPagesPendingStatus: Say whether pages wait for a restart to be taken out of use.
nvmlDeviceGetRemappedRows: Return how many rows of memory were replaced by spares, and whether that is pending or has failed.
nvmlDeviceGetRowRemapperHistogram: Count the memory banks by how many spare rows they have left.
nvmlDeviceGetBankRemapperStatus: Return the state of the replacing of memory banks.
nvmlDeviceGetRepairStatus: Say which repairs wait for the next reset.
nvmlDeviceGetUnrepairableMemoryFlag: Say whether a GPU has memory that cannot be repaired.
nvmlDeviceGetDramEncryptionMode: Say whether a GPU's memory is encrypted, now and after a restart.
nvmlDeviceSetDramEncryptionMode: Choose whether a GPU's memory is encrypted after a restart.

# Buses and topology
nvmlDeviceGetBusType: Return the type of bus that a GPU is on.
nvmlDeviceGetPciInfo nvmlDeviceGetPciInfoExt: Return a GPU's PCI address and identifiers.
nvmlDeviceGetIrqNum: Return a GPU's interrupt number.
nvmlDeviceGetBridgeChipInfo: List the bridge chips of a GPU's board.
nvmlDeviceGetCurrPcieLinkGeneration: Return the PCIe generation in use now.
nvmlDeviceGetMaxPcieLinkGeneration: Return the highest PCIe generation of a GPU in this machine.
nvmlDeviceGetGpuMaxPcieLinkGeneration: Return the highest PCIe generation of a GPU in any machine.
nvmlDeviceGetCurrPcieLinkWidth: Return how many PCIe lanes are in use now.
nvmlDeviceGetMaxPcieLinkWidth: Return the most PCIe lanes of a GPU in this machine.
nvmlDeviceGetPcieSpeed: Return the PCIe link's present speed.
nvmlDeviceGetPcieLinkMaxSpeed: Return the PCIe link's top speed.
nvmlDeviceGetPcieThroughput: Measure the PCIe traffic in one direction, in KB a second.
nvmlDeviceGetPcieReplayCounter: Return how often PCIe packets were sent again.
nvmlDeviceGetC2cModeInfoV: Say whether a GPU's chip-to-chip link is on.
nvmlDeviceGetP2PStatus: Say whether two GPUs can work together in the given way.
nvmlDeviceGetTopologyCommonAncestor: Return the nearest part of the machine that two GPUs share.
nvmlDeviceGetTopologyNearestGpus: List the GPUs that are within a level of a GPU.
nvmlDeviceGetNumaNodeId: Return the NUMA node of a GPU's own memory.
nvmlDeviceGetCpuAffinity nvmlDeviceGetCpuAffinityWithinScope: Return masks of the CPUs that are close to a GPU.
nvmlDeviceGetMemoryAffinity: Return masks of the NUMA nodes that are close to a GPU.
nvmlDeviceSetCpuAffinity: Keep this thread on the CPUs that are close to a GPU.
nvmlDeviceClearCpuAffinity: Let this thread run on any CPU.
nvmlDeviceGetGpuFabricInfo nvmlDeviceGetGpuFabricInfoV: Return a GPU's place and state in its NVLink fabric.
nvmlDeviceGetNvLinkState: Say whether one NVLink is up.
nvmlDeviceGetNvLinkVersion: Return one NVLink's version.
nvmlDeviceGetNvLinkCapability: Say whether one NVLink has a feature.
nvmlDeviceGetNvLinkInfo: Describe a GPU's NVLink as a whole.
nvmlDeviceGetNvLinkRemoteDeviceType: Return the type of device at an NVLink's other end.
nvmlDeviceGetNvLinkRemotePciInfo: Return the PCI address at an NVLink's other end.
nvmlDeviceGetNvLinkErrorCounter: Return one of an NVLink's error counts.
nvmlDeviceResetNvLinkErrorCounters: Reset an NVLink's error counts.
nvmlDeviceGetNvLinkTelemetrySamples: Return samples of a GPU's NVLink telemetry.
nvmlDeviceGetNvLinkUtilizationCounter: Return an NVLink's count of traffic in each direction.
nvmlDeviceResetNvLinkUtilizationCounter: Reset an NVLink's count of traffic.
nvmlDeviceFreezeNvLinkUtilizationCounter: Pause or resume an NVLink's count of traffic.
nvmlDeviceGetNvLinkUtilizationControl: Return what an NVLink's count of traffic counts.
nvmlDeviceSetNvLinkUtilizationControl: Choose what an NVLink's count of traffic counts.
nvmlDeviceSetNvLinkDeviceLowPowerThreshold: Set how long NVLinks idle before they save power.
nvmlDeviceGetNvlinkSupportedBwModes: List a GPU's NVLink bandwidth modes.
nvmlDeviceGetNvlinkBwMode nvmlSystemGetNvlinkBwMode: Return the NVLink bandwidth mode.
nvmlDeviceSetNvlinkBwMode nvmlSystemSetNvlinkBwMode: Set the NVLink bandwidth mode.
nvmlDeviceSetNvlinkBwModeAsync: Start a change of the NVLink bandwidth mode.
nvmlDeviceGetNvlinkNvlePrivateInfo: Return a GPU's data for NVLink encryption.
nvmlDeviceSetupNvlinkNvleEncryptionKey: Set up a key for NVLink encryption.
nvmlDeviceSetNvlinkNvleReady: Mark NVLink encryption as ready.
nvmlDeviceGetNvlinkRemapTableInfo: Describe a GPU's NVLink remap table.
nvmlDeviceLockNvlinkRemapTable: Lock a GPU's NVLink remap table.
nvmlDeviceReadPRMCounters: Read counters from a GPU's port registers.
nvmlDeviceReadWritePRM: Read or write one of a GPU's port registers.

# Events
nvmlEventSetCreate: Make an empty set for GPUs' events.
nvmlSystemEventSetCreate: Make an empty set for the system's events.
nvmlEventSetFree nvmlSystemEventSetFree: Free an event set.
nvmlDeviceGetSupportedEventTypes: Return a mask of the events that a GPU can report.
nvmlDeviceRegisterEvents: Add some of a GPU's events to a set.
nvmlSystemRegisterEvents: Add some of the system's events to a set.
nvmlEventSetRegisterGpuOperationalEvents: Add GPUs' operational events to a set.
nvmlEventSetWait nvmlSystemEventSetWait: Wait for an event of a set, for up to that many milliseconds.
nvmlEventSetGetContextCount: Return how many context records came with an event.
nvmlEventSetGetContextInfo: Describe one of an event's context records.
nvmlEventSetGetContextData: Return the data of one of an event's context records.
nvmlEventSetGetGpuOperationalEventContextLegacyXid: Return the Xid that goes with an operational event.

# Confidential computing
nvmlSystemGetConfComputeCapabilities: Say whether the CPUs and GPUs can compute confidentially.
nvmlSystemGetConfComputeState nvmlSystemGetConfComputeSettings: Return how confidential computing is set up.
nvmlSystemGetConfComputeGpusReadyState: Say whether the GPUs accept confidential work.
nvmlSystemSetConfComputeGpusReadyState: Choose whether the GPUs accept confidential work.
nvmlSystemGetConfComputeKeyRotationThresholdInfo: Return when encryption keys are replaced.
nvmlSystemSetConfComputeKeyRotationThresholdInfo: Set when encryption keys are replaced.
nvmlDeviceGetConfComputeGpuAttestationReport: Return a GPU's signed report on its state.
nvmlDeviceGetConfComputeGpuCertificate: Return a GPU's chains of certificates.
nvmlDeviceGetConfComputeMemSizeInfo: Return the sizes of a GPU's protected and unprotected memory.
nvmlDeviceGetConfComputeProtectedMemoryUsage: Return the use of a GPU's protected memory.
nvmlDeviceSetConfComputeUnprotectedMemSize: Set the size of a GPU's unprotected memory.

# MIG
nvmlDeviceGetMigMode: Say whether a GPU can be divided into instances (MIG), now and after a reset.
nvmlDeviceSetMigMode: Turn MIG on or off, and return the status of activating that.
nvmlDeviceGetMaxMigDeviceCount: Return the most MIG devices that a GPU can have.
nvmlDeviceGetMigDeviceHandleByIndex: Return one of a GPU's MIG devices.
nvmlDeviceIsMigDeviceHandle: Say whether a handle is of a MIG device.
nvmlDeviceGetDeviceHandleFromMigDeviceHandle: Return the GPU that a MIG device is part of.
nvmlDeviceGetGpuInstanceId nvmlVgpuInstanceGetGpuInstanceId: Return the id of the GPU instance that it runs on.
nvmlDeviceGetComputeInstanceId: Return the id of a MIG device's compute instance.
nvmlDeviceGetGpuInstanceProfileInfo nvmlDeviceGetGpuInstanceProfileInfoByIdV nvmlDeviceGetGpuInstanceProfileInfoV nvmlGpuInstanceGetComputeInstanceProfileInfo nvmlGpuInstanceGetComputeInstanceProfileInfoV: Describe a profile, which is one size of instance.
nvmlDeviceGetGpuInstancePossiblePlacements nvmlGpuInstanceGetComputeInstancePossiblePlacements: List where instances of a profile can lie.
nvmlDeviceGetGpuInstanceRemainingCapacity nvmlGpuInstanceGetComputeInstanceRemainingCapacity: Return how many more instances of a profile fit.
nvmlDeviceGetGpuInstances nvmlGpuInstanceGetComputeInstances: List the existing instances of a profile.
nvmlDeviceGetGpuInstanceById nvmlGpuInstanceGetComputeInstanceById: Return the instance with that id.
nvmlDeviceCreateGpuInstance nvmlDeviceCreateGpuInstanceWithPlacement: Make a GPU instance, with its own memory.
nvmlGpuInstanceCreateComputeInstance nvmlGpuInstanceCreateComputeInstanceWithPlacement: Make a compute instance inside a GPU instance.
nvmlGpuInstanceGetInfo nvmlComputeInstanceGetInfo: Return an instance's id, profile and placement.
nvmlGpuInstanceDestroy nvmlComputeInstanceDestroy: Destroy an instance.

# Virtual GPUs
nvmlDeviceGetVirtualizationMode: Return how a GPU is virtualized.
nvmlDeviceSetVirtualizationMode: Choose how a GPU is virtualized.
nvmlDeviceGetHostVgpuMode: Say whether a GPU's vGPUs use SR-IOV.
nvmlDeviceGetGridLicensableFeatures: List the features that need a licence, with their state.
nvmlDeviceVgpuForceGspUnload: Force the firmware of a GPU's system processor to unload.
nvmlGetVgpuVersion: Return the supported and the chosen range of vGPU versions.
nvmlSetVgpuVersion: Choose the range of vGPU versions that guests may have.
nvmlGetVgpuCompatibility: Say whether a vGPU can move to a physical GPU, from the metadata of both.
nvmlGetVgpuDriverCapabilities nvmlDeviceGetVgpuCapabilities nvmlVgpuTypeGetCapabilities: Say whether it has one vGPU feature.
nvmlDeviceSetVgpuCapabilities: Turn one vGPU feature of a GPU on or off.
nvmlDeviceGetVgpuMetadata nvmlDeviceGetPgpuMetadataString nvmlVgpuInstanceGetMetadata: Return the metadata that decides whether a vGPU can move.
nvmlDeviceGetSupportedVgpus: List the vGPU types that a GPU supports.
nvmlDeviceGetCreatableVgpus nvmlGpuInstanceGetCreatableVgpus: List the vGPU types that can be made now.
nvmlDeviceGetActiveVgpus nvmlGpuInstanceGetActiveVgpus: List the running vGPUs.
nvmlDeviceGetVgpuTypeSupportedPlacements: List where vGPUs of a type can lie.
nvmlDeviceGetVgpuTypeCreatablePlacements nvmlGpuInstanceGetVgpuTypeCreatablePlacements: List where a vGPU of a type can be made now.
nvmlDeviceGetVgpuHeterogeneousMode nvmlGpuInstanceGetVgpuHeterogeneousMode: Say whether vGPUs of different sizes may run together.
nvmlDeviceSetVgpuHeterogeneousMode nvmlGpuInstanceSetVgpuHeterogeneousMode: Choose whether vGPUs of different sizes may run together.
nvmlDeviceGetVgpuUtilization nvmlDeviceGetVgpuInstancesUtilizationInfo: Return how busy each vGPU has kept a GPU since a time.
nvmlDeviceGetVgpuProcessUtilization nvmlDeviceGetVgpuProcessesUtilizationInfo: Return how busy each process in a vGPU has kept a GPU since a time.
nvmlDeviceGetVgpuSchedulerCapabilities: Return the policies and ranges that the vGPU scheduler supports.
nvmlDeviceGetVgpuSchedulerLog nvmlGpuInstanceGetVgpuSchedulerLog: Return the vGPU scheduler's recent decisions.
nvmlDeviceGetVgpuSchedulerState nvmlGpuInstanceGetVgpuSchedulerState: Return the vGPU scheduler's policy and settings.
nvmlDeviceSetVgpuSchedulerState nvmlGpuInstanceSetVgpuSchedulerState: Set the vGPU scheduler's policy and settings.
nvmlVgpuInstanceGetType: Return a running vGPU's type.
nvmlVgpuInstanceGetUUID nvmlVgpuInstanceGetMdevUUID nvmlVgpuInstanceGetVmID nvmlVgpuInstanceGetGpuPciId nvmlVgpuInstanceGetPlacementId: Return that identifier of a running vGPU.
nvmlVgpuInstanceGetVmDriverVersion: Return the version of the driver in a vGPU's guest.
nvmlVgpuInstanceGetLicenseInfo nvmlVgpuInstanceGetLicenseStatus: Return the state of a running vGPU's licence.
nvmlVgpuInstanceGetEccMode: Say whether a running vGPU's memory errors are corrected.
nvmlVgpuInstanceGetFbUsage: Return the bytes of memory that a running vGPU uses.
nvmlVgpuInstanceGetRuntimeStateSize: Return the size of a running vGPU's state.
nvmlVgpuInstanceGetFrameRateLimit nvmlVgpuTypeGetFrameRateLimit: Return the most frames a second that a vGPU may draw.
nvmlVgpuInstanceGetEncoderCapacity: Return a running vGPU's percentage of the video encoder.
nvmlVgpuInstanceSetEncoderCapacity: Set a running vGPU's percentage of the video encoder.
nvmlVgpuTypeGetName nvmlVgpuTypeGetClass nvmlVgpuTypeGetDeviceID nvmlVgpuTypeGetGpuInstanceProfileId: Return that identifier of a vGPU type.
nvmlVgpuTypeGetLicense: Return the licences that a vGPU type needs.
nvmlVgpuTypeGetFramebufferSize nvmlVgpuTypeGetFbReservation nvmlVgpuTypeGetGspHeapSize nvmlVgpuTypeGetBAR1Info: Return the size of that part of a vGPU type's memory.
nvmlVgpuTypeGetMaxInstances nvmlVgpuTypeGetMaxInstancesPerGpuInstance nvmlVgpuTypeGetMaxInstancesPerVm: Return how many vGPUs of a type can exist at once in that scope.
nvmlVgpuTypeGetNumDisplayHeads: Return how many displays a vGPU type has.
nvmlVgpuTypeGetResolution: Return the largest resolution of a vGPU type's display.
