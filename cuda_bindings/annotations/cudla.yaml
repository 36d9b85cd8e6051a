module: cudla
convention: exceptions
platforms: [linux-aarch64]
headers: [cudla.h]
status: cudlaStatus
missing: _CUDLASTATUS_INTERNAL_LOADING_ERROR
prefixes: [cudla, Cudla, CUDLA_]
error: {name: CudlaError, check: "yes"}
short_members: true

tracked:
  cudlaDevHandle:
    create: cudlaCreateDevice
    destroy: cudlaDestroyDevice
    shared: cudlaSubmitTask cudlaGetLastError cudlaDeviceGetAttribute
  cudlaModule:
    create: cudlaModuleLoadFromMemory
    destroy: cudlaModuleUnload
    shared: cudlaModuleGetAttributes

reserved_fields: [size]
struct_fields:
  Task.inputTensor: list numInputTensors
  Task.outputTensor: list numOutputTensors
  Task.waitEvents Task.signalEvents ModuleAttribute.*TensorDesc: address
  WaitEvents.preFences SignalEvents.devPtrs SignalEvents.eofFences: list numEvents

functions:
  cudlaDeviceGetCount: {pNumDevices: out}
  cudlaMemRegister: {ptr: reads size}
  cudlaMemUnregister: {devPtr: address}
  cudlaModuleLoadFromMemory: {pModule: reads moduleSize}
  cudlaModuleGetAttributes: {attribute: answer cudla_modules}
  cudlaSubmitTask: {ptrToTasks: in numTasks, stream: address}
  cudlaGetNvSciSyncAttributes: {attrList: address}
  cudlaGetLastError: {return: value}
