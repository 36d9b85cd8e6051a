# The first line of each function's help(). docs/annotations.md has the format.

# Start-up, versions and errors
cuInit: Start the driver. Most other calls fail until this has succeeded.
cuDriverGetVersion cudaDriverGetVersion: Return the newest CUDA version that the driver runs, as 1000 * major + 10 * minor.
cudaRuntimeGetVersion: Return the version of the runtime that is linked into these bindings.
getLocalRuntimeVersion: Return the version of the shared runtime library on this machine.
cuGetErrorName cudaGetErrorName: Return a status's name.
cuGetErrorString cudaGetErrorString: Return the library's sentence about a status.
cudaGetLastError: Return this thread's latest failure in the runtime, and forget it.
cudaPeekAtLastError: Return this thread's latest failure in the runtime, and keep it.
cuGetProcAddress cudaGetDriverEntryPoint cudaGetDriverEntryPointByVersion: Look up the address of a driver function by its name.
cuGetExportTable cudaGetExportTable: Look up one of the driver's internal tables of functions by its UUID.
cuLogsCurrent cudaLogsCurrent: Return a position at the present end of the driver's error log.
cuLogsDumpToFile cudaLogsDumpToFile: Write the driver's error log to a file.
cuLogsDumpToMemory cudaLogsDumpToMemory: Copy the driver's error log into a buffer.
cuLogsRegisterCallback cudaLogsRegisterCallback: Have a function called with each new line of the driver's error log.
cuLogsUnregisterCallback cudaLogsUnregisterCallback: Stop calling a function for the driver's error log.
cuProfilerStart cudaProfilerStart: Tell an attached profiler to begin collecting.
cuProfilerStop cudaProfilerStop: Tell an attached profiler to stop collecting.
cuProfilerInitialize: Configure the retired command-line profiler.
cuCoredumpGetAttribute: Read a setting for GPU core dumps in the current context.
cuCoredumpSetAttribute: Change a setting for GPU core dumps in the current context.
cuCoredumpGetAttributeGlobal: Read a process-wide setting for GPU core dumps.
cuCoredumpSetAttributeGlobal: Change a process-wide setting for GPU core dumps.
cuCoredumpRegisterStartCallback: Have a function called when a GPU core dump begins.
cuCoredumpRegisterCompleteCallback: Have a function called when a GPU core dump has ended.
cuCoredumpDeregisterStartCallback cuCoredumpDeregisterCompleteCallback: Remove that callback for GPU core dumps.

# Devices
cuDeviceGet: Return the device with that number.
cuDeviceGetCount cudaGetDeviceCount: Return how many devices this process can see.
cudaGetDevice: Return the number of this thread's current device.
cudaSetDevice: Make a device current in this thread.
cudaInitDevice: Start a device's primary context without making it current.
cudaChooseDevice: Return the device that comes closest to the given properties.
cudaSetValidDevices: List the devices that the runtime may choose, best first.
cudaGetDeviceFlags: Return the current device's scheduling flags.
cudaSetDeviceFlags: Set the current device's scheduling flags.
cuDeviceGetAttribute cudaDeviceGetAttribute: Return one numeric property of a device.
cuDeviceGetProperties cudaGetDeviceProperties: Return a struct of a device's properties.
cuDeviceComputeCapability: Return the major and minor version of a device's architecture.
cuDeviceGetName: Return a device's model name.
cuDeviceGetUuid: Return a device's UUID.
cuDeviceGetLuid: Return the identifier and node mask by which Windows knows a device.
cuDeviceGetPCIBusId cudaDeviceGetPCIBusId: Return a device's PCI address as text.
cuDeviceGetByPCIBusId cudaDeviceGetByPCIBusId: Return the device at a PCI address.
cuDeviceTotalMem: Return how many bytes of memory a device has.
cuDeviceGetTexture1DLinearMaxWidth cudaDeviceGetTexture1DLinearMaxWidth: Return how many elements of a format a texture over linear memory can have.
cuDeviceGetExecAffinitySupport: Say whether a device's contexts can have that type of execution affinity.
cuDeviceGetHostAtomicCapabilities cudaDeviceGetHostAtomicCapabilities: Say which atomic operations work between a device and the host.
cuDeviceGetP2PAtomicCapabilities cudaDeviceGetP2PAtomicCapabilities: Say which atomic operations work between two devices.
cuDeviceGetP2PAttribute cudaDeviceGetP2PAttribute: Return one property of the link between two devices.
cuDeviceCanAccessPeer cudaDeviceCanAccessPeer: Say whether one device is able to use another's memory.
cuCtxEnablePeerAccess cudaDeviceEnablePeerAccess: Let the current context use a peer's memory.
cuCtxDisablePeerAccess cudaDeviceDisablePeerAccess: End the current context's access to a peer's memory.
cuDeviceGetNvSciSyncAttributes cudaDeviceGetNvSciSyncAttributes: Fill an NvSciSync attribute list with what a device supports.
cuDeviceGetCliqueCount: Return how many fabric cliques a device is in.
cuDeviceGetCliqueInfo: Describe the fabric cliques that a device is in.
cuDeviceGetFabricClusterUuid: Return the UUID of the fabric cluster that a device is in.
cuDeviceRegisterAsyncNotification cudaDeviceRegisterAsyncNotification: Have a function called on a device's notifications, such as exceeding its memory budget.
cuDeviceUnregisterAsyncNotification cudaDeviceUnregisterAsyncNotification: Stop calling a function for a device's notifications.
cuFlushGPUDirectRDMAWrites cudaDeviceFlushGPUDirectRDMAWrites: Wait until other hardware's RDMA writes can be seen in the given scope.

# Contexts
cuDevicePrimaryCtxRetain: Take a reference to a device's primary context, which starts it if need be.
cuDevicePrimaryCtxRelease: Give up a reference to a device's primary context.
cuDevicePrimaryCtxReset cudaDeviceReset cudaThreadExit: Discard a device's primary context, with all its memory and handles.
cuDevicePrimaryCtxGetState: Return a primary context's flags, and whether it has started.
cuDevicePrimaryCtxSetFlags: Set a primary context's flags.
cuCtxCreate: Make a context on a device, and make it current.
cuCtxDestroy: Destroy a context and all that it holds.
cuCtxAttach: Take a reference to the current context, in the retired way.
cuCtxDetach: Give up a reference from cuCtxAttach.
cuCtxGetCurrent: Return this thread's current context, which is null if there is none.
cuCtxSetCurrent: Replace this thread's current context.
cuCtxPushCurrent: Make a context current, and remember the one before.
cuCtxPopCurrent: Go back to the context that was current before, and return the one that was left.
cuCtxGetDevice cudaExecutionCtxGetDevice: Return a context's device.
cuCtxGetId cuGreenCtxGetId cudaExecutionCtxGetId: Return a number that no other context of this process has.
cuCtxGetApiVersion: Return the version of the API with which a context was made.
cuCtxGetFlags: Return the current context's flags.
cuCtxSetFlags: Set the current context's flags.
cuCtxGetExecAffinity: Return the current context's execution affinity.
cuCtxGetLimit cudaDeviceGetLimit cudaThreadGetLimit: Return a limit of the current context, such as the size of a thread's stack.
cuCtxSetLimit cudaDeviceSetLimit cudaThreadSetLimit: Set a limit of the current context, such as the size of a thread's stack.
cuCtxGetCacheConfig cudaDeviceGetCacheConfig cudaThreadGetCacheConfig: Return how the current context prefers to divide L1 cache and shared memory.
cuCtxSetCacheConfig cudaDeviceSetCacheConfig cudaThreadSetCacheConfig: Set how the current context prefers to divide L1 cache and shared memory.
cuCtxGetSharedMemConfig cudaDeviceGetSharedMemConfig: Return the current context's bank size for shared memory.
cuCtxSetSharedMemConfig cudaDeviceSetSharedMemConfig: Set the current context's bank size for shared memory.
cuCtxGetStreamPriorityRange cudaDeviceGetStreamPriorityRange: Return the least and the most urgent stream priority. Lower numbers are more urgent.
cuCtxResetPersistingL2Cache cudaCtxResetPersistingL2Cache: Let all data that was kept in the L2 cache be evicted as usual.
cuCtxSynchronize cudaDeviceSynchronize cudaThreadSynchronize cudaExecutionCtxSynchronize: Block until all work of a context is done.
cuCtxRecordEvent cuGreenCtxRecordEvent cudaExecutionCtxRecordEvent: Make an event stand for all work queued in a context so far.
cuCtxWaitEvent cuGreenCtxWaitEvent cudaExecutionCtxWaitEvent: Make all later work of a context wait for an event.
cudaDeviceGetExecutionCtx: Return a device's primary execution context.
cuGreenCtxCreate cudaGreenCtxCreate: Make a context that has only some of a device's resources.
cuGreenCtxDestroy cudaExecutionCtxDestroy: Destroy a green context.
cuGreenCtxStreamCreate cudaExecutionCtxStreamCreate: Make a stream in the given context.
cuCtxFromGreenCtx: Return a CUcontext that stands for a green context.
cuDeviceGetDevResource cudaDeviceGetDevResource cuCtxGetDevResource cuGreenCtxGetDevResource cudaExecutionCtxGetDevResource cuStreamGetDevResource cudaStreamGetDevResource: Return the resource of one type, such as multiprocessors, that the first argument has.
cuDevSmResourceSplit cudaDevSmResourceSplit: Divide multiprocessors into groups, each with its own settings.
cuDevSmResourceSplitByCount cudaDevSmResourceSplitByCount: Divide multiprocessors into groups of equal size.
cuDevResourceGenerateDesc cudaDevResourceGenerateDesc: Combine resources into the descriptor from which a green context is made.

# Streams and events
cuStreamCreate cudaStreamCreate cudaStreamCreateWithFlags: Make a stream.
cuStreamCreateWithPriority cudaStreamCreateWithPriority: Make a stream with a priority. Lower numbers are more urgent.
cuStreamDestroy cudaStreamDestroy: Destroy a stream. Its queued work still runs.
cuStreamSynchronize cudaStreamSynchronize: Block until a stream's work is done.
cuStreamQuery cudaStreamQuery: Say by the status, without waiting, whether a stream's work is done.
cuStreamWaitEvent cudaStreamWaitEvent: Make a stream's later work wait for an event.
cuStreamAddCallback cudaStreamAddCallback: Queue a host function, which is also told the stream's status.
cuLaunchHostFunc cudaLaunchHostFunc: Queue a host function, which must not call CUDA.
cuStreamAttachMemAsync cudaStreamAttachMemAsync: Tie managed memory to one stream, to the host or to all streams.
cuStreamGetAttribute cudaStreamGetAttribute: Return an attribute of a stream.
cuStreamSetAttribute cudaStreamSetAttribute: Set an attribute of a stream.
cuStreamCopyAttributes cudaStreamCopyAttributes: Give one stream the attributes of another.
cuStreamGetCtx: Return a stream's context.
cuStreamGetGreenCtx: Return a stream's green context, which is null if it has none.
cuStreamGetDevice cudaStreamGetDevice: Return a stream's device.
cuStreamGetFlags cudaStreamGetFlags: Return the flags that a stream was made with.
cuStreamGetId cudaStreamGetId: Return a number that no other stream of this process has.
cuStreamGetPriority cudaStreamGetPriority: Return a stream's priority.
cuStreamWaitValue32 cuStreamWaitValue64: Make a stream wait until a number in memory meets a condition.
cuStreamWriteValue32 cuStreamWriteValue64: Queue a write of one number to memory.
cuStreamBatchMemOp: Queue several waits for, and writes of, numbers in memory.
cuEventCreate cudaEventCreate cudaEventCreateWithFlags: Make an event.
cuEventDestroy cudaEventDestroy: Destroy an event.
cuEventRecord cudaEventRecord cuEventRecordWithFlags cudaEventRecordWithFlags: Make an event stand for the work queued in a stream so far.
cuEventSynchronize cudaEventSynchronize: Block until an event's work is done.
cuEventQuery cudaEventQuery: Say by the status, without waiting, whether an event's work is done.
cuEventElapsedTime cudaEventElapsedTime: Return the milliseconds between two events that have happened.

# Allocating memory
cuMemAlloc cudaMalloc: Allocate device memory.
cuMemAllocPitch cudaMallocPitch cudaMalloc3D: Allocate device memory whose rows are padded for fast access, and tell their pitch.
cuMemFree cudaFree: Free device or managed memory.
cuMemAllocHost cuMemHostAlloc cudaMallocHost cudaHostAlloc: Allocate pinned host memory.
cuMemFreeHost cudaFreeHost: Free pinned host memory.
cuMemAllocManaged cudaMallocManaged: Allocate memory that moves between the host and devices as it is used.
cuMemAllocAsync cudaMallocAsync: Allocate from the device's current pool, in stream order.
cuMemAllocFromPoolAsync cudaMallocFromPoolAsync: Allocate from the given pool, in stream order.
cuMemFreeAsync cudaFreeAsync: Free memory once the stream's earlier work is done.
cuMemHostRegister cudaHostRegister: Pin existing host memory, so that devices can use it.
cuMemHostUnregister cudaHostUnregister: Unpin host memory that was registered.
cuMemHostGetDevicePointer cudaHostGetDevicePointer: Return the address at which kernels see pinned host memory.
cuMemHostGetFlags cudaHostGetFlags: Return the flags that pinned host memory was allocated with.
cuMemGetInfo cudaMemGetInfo: Return the current device's free and total bytes.
cuMemGetAddressRange: Return the start and size of the allocation that holds an address.
cuMemGetHandleForAddressRange: Export a range of device memory, for instance as a dma-buf.
cuMemGetLocationInfo cudaMemGetLocationInfo: Report where the parts of a range of memory lie.
cuPointerGetAttribute: Return one fact about the memory at an address.
cuPointerGetAttributes cudaPointerGetAttributes: Return several facts about the memory at an address.
cuPointerSetAttribute: Set an attribute of the allocation at an address.
cuMemAdvise cudaMemAdvise: Tell the driver how a range of managed memory will be used.
cuMemPrefetchAsync cudaMemPrefetchAsync cuMemPrefetchBatchAsync cudaMemPrefetchBatchAsync: Queue a move of managed memory to where it will be used.
cuMemDiscardBatchAsync cudaMemDiscardBatchAsync: Queue a notice that the content of ranges of managed memory is no longer needed.
cuMemDiscardAndPrefetchBatchAsync cudaMemDiscardAndPrefetchBatchAsync: Queue a move of ranges of managed memory that drops their content.
cuMemRangeGetAttribute cudaMemRangeGetAttribute cuMemRangeGetAttributes cudaMemRangeGetAttributes: Return what was advised or prefetched for a range of managed memory.
cuIpcGetMemHandle cudaIpcGetMemHandle: Make a handle with which another process can map a device allocation.
cuIpcOpenMemHandle cudaIpcOpenMemHandle: Map another process's device allocation.
cuIpcCloseMemHandle cudaIpcCloseMemHandle: Unmap another process's device allocation.
cuIpcGetEventHandle cudaIpcGetEventHandle: Make a handle with which another process can use an event.
cuIpcOpenEventHandle cudaIpcOpenEventHandle: Open another process's event.

# Pools
cuDeviceGetDefaultMemPool cudaDeviceGetDefaultMemPool cuMemGetDefaultMemPool cudaMemGetDefaultMemPool: Return the pool that a device or location starts with.
cuDeviceGetMemPool cudaDeviceGetMemPool cuMemGetMemPool cudaMemGetMemPool: Return the current pool of a device or location.
cuDeviceSetMemPool cudaDeviceSetMemPool cuMemSetMemPool cudaMemSetMemPool: Choose the current pool of a device or location.
cuMemPoolCreate cudaMemPoolCreate: Make a pool for stream-ordered allocations.
cuMemPoolDestroy cudaMemPoolDestroy: Destroy a pool, once its memory has been freed.
cuMemPoolTrimTo cudaMemPoolTrimTo: Give a pool's unused memory back, down to a size.
cuMemPoolGetAttribute cudaMemPoolGetAttribute: Return a setting or a counter of a pool.
cuMemPoolSetAttribute cudaMemPoolSetAttribute: Change a setting of a pool, or reset a counter.
cuMemPoolGetAccess cudaMemPoolGetAccess: Return how a location may use a pool's memory.
cuMemPoolSetAccess cudaMemPoolSetAccess: Set how locations may use a pool's memory.
cuMemPoolExportToShareableHandle cudaMemPoolExportToShareableHandle: Make a handle with which another process can import a pool.
cuMemPoolImportFromShareableHandle cudaMemPoolImportFromShareableHandle: Import another process's pool.
cuMemPoolExportPointer cudaMemPoolExportPointer: Describe an allocation for a process that has imported its pool.
cuMemPoolImportPointer cudaMemPoolImportPointer: Map an allocation of an imported pool.

# Virtual memory
cuMemAddressReserve: Reserve addresses with no memory behind them.
cuMemAddressFree: Give reserved addresses back.
cuMemCreate: Allocate physical memory with no address.
cuMemRelease: Give up a handle of physical memory, which is freed once nothing maps it.
cuMemMap: Put physical memory behind reserved addresses. Using it also needs cuMemSetAccess.
cuMemUnmap: Take physical memory away from its addresses.
cuMemMapArrayAsync: Queue the mapping or unmapping of parts of sparse CUDA arrays.
cuMemSetAccess: Set how locations may use mapped addresses.
cuMemGetAccess: Return how a location may use a mapped address.
cuMemGetAllocationGranularity: Return the unit in which such physical memory is allocated.
cuMemGetAllocationPropertiesFromHandle: Return the properties that physical memory was allocated with.
cuMemRetainAllocationHandle: Take a new handle of the physical memory behind an address.
cuMemExportToShareableHandle: Make a handle with which another process can import physical memory.
cuMemImportFromShareableHandle: Import another process's physical memory.
cuMulticastCreate: Make an object through which one write reaches several devices.
cuMulticastAddDevice: Add a device to a multicast object.
cuMulticastBindAddr cuMulticastBindMem: Give a multicast object a device's memory.
cuMulticastUnbind: Take a device's memory away from a multicast object.
cuMulticastGetGranularity: Return the unit of a multicast object's sizes.
cuLogicalEndpointIdReserve: Reserve consecutive ids for logical endpoints.
cuLogicalEndpointIdRelease: Give ids of logical endpoints back.
cuLogicalEndpointCreate: Make a logical endpoint with a reserved id.
cuLogicalEndpointDestroy: Destroy a logical endpoint.
cuLogicalEndpointAddDevice: Add a device to a logical endpoint.
cuLogicalEndpointBindAddr cuLogicalEndpointBindMem: Put a device's memory at an offset of a logical endpoint.
cuLogicalEndpointUnbind: Take a device's memory away from a logical endpoint.
cuLogicalEndpointExport: Make a handle with which another process can import a logical endpoint.
cuLogicalEndpointImport: Import a logical endpoint under a reserved id.
cuLogicalEndpointGetLimits: Return the alignment and the largest size for such a logical endpoint.
cuLogicalEndpointQuery: Return the status of consecutive logical endpoints.

# Copies and fills
cuMemcpy cudaMemcpy: Copy bytes between any two kinds of memory.
cuMemcpyAsync cudaMemcpyAsync: Queue a copy of bytes between any two kinds of memory.
cuMemcpyWithAttributesAsync cudaMemcpyWithAttributesAsync: Queue a copy of bytes, with hints on how to run it.
cuMemcpyBatchAsync cudaMemcpyBatchAsync: Queue several copies of bytes, in no order among themselves.
cuMemcpyHtoD: Copy bytes from the host to a device.
cuMemcpyHtoDAsync: Queue a copy of bytes from the host to a device.
cuMemcpyDtoH: Copy bytes from a device to the host.
cuMemcpyDtoHAsync: Queue a copy of bytes from a device to the host.
cuMemcpyDtoD: Copy bytes within device memory.
cuMemcpyDtoDAsync: Queue a copy of bytes within device memory.
cuMemcpyPeer cudaMemcpyPeer: Copy bytes from one device to another.
cuMemcpyPeerAsync cudaMemcpyPeerAsync: Queue a copy of bytes from one device to another.
cuMemcpyHtoA cuMemcpyDtoA cudaMemcpyToArray: Copy bytes into a CUDA array.
cuMemcpyHtoAAsync cudaMemcpyToArrayAsync: Queue a copy of bytes into a CUDA array.
cuMemcpyAtoH cuMemcpyAtoD cudaMemcpyFromArray: Copy bytes out of a CUDA array.
cuMemcpyAtoHAsync cudaMemcpyFromArrayAsync: Queue a copy of bytes out of a CUDA array.
cuMemcpyAtoA cudaMemcpyArrayToArray: Copy bytes from one CUDA array to another.
cuMemcpy2D cudaMemcpy2D: Copy a rectangle, whose rows may have gaps.
cuMemcpy2DUnaligned: Copy a rectangle with any pitches, perhaps slowly.
cuMemcpy2DAsync cudaMemcpy2DAsync: Queue a copy of a rectangle, whose rows may have gaps.
cudaMemcpy2DToArray: Copy a rectangle into a CUDA array.
cudaMemcpy2DToArrayAsync: Queue a copy of a rectangle into a CUDA array.
cudaMemcpy2DFromArray: Copy a rectangle out of a CUDA array.
cudaMemcpy2DFromArrayAsync: Queue a copy of a rectangle out of a CUDA array.
cudaMemcpy2DArrayToArray: Copy a rectangle from one CUDA array to another.
cuMemcpy3D cudaMemcpy3D: Copy a box of three dimensions.
cuMemcpy3DAsync cudaMemcpy3DAsync: Queue a copy of a box of three dimensions.
cuMemcpy3DWithAttributesAsync cudaMemcpy3DWithAttributesAsync: Queue a copy of a box, with hints on how to run it.
cuMemcpy3DBatchAsync cudaMemcpy3DBatchAsync: Queue several copies of boxes, in no order among themselves.
cuMemcpy3DPeer cudaMemcpy3DPeer: Copy a box from one device to another.
cuMemcpy3DPeerAsync cudaMemcpy3DPeerAsync: Queue a copy of a box from one device to another.
cuFabricCpyBatchAsync: Queue several copies over the fabric.
cuMemBatchDecompressAsync: Queue several decompressions on the device's own engine.
cudaMemset cuMemsetD8: Fill memory with a byte.
cudaMemsetAsync cuMemsetD8Async: Queue a fill of memory with a byte.
cuMemsetD16 cuMemsetD32: Fill memory with a value of that many bits. The count is of values, not bytes.
cuMemsetD16Async cuMemsetD32Async: Queue a fill with a value of that many bits. The count is of values, not bytes.
cudaMemset2D cuMemsetD2D8: Fill a rectangle with a byte.
cudaMemset2DAsync cuMemsetD2D8Async: Queue a fill of a rectangle with a byte.
cuMemsetD2D16 cuMemsetD2D32: Fill a rectangle with a value of that many bits. The width counts values, and the pitch bytes.
cuMemsetD2D16Async cuMemsetD2D32Async: Queue a fill of a rectangle with a value of that many bits. The width counts values, and the pitch bytes.
cudaMemset3D: Fill a box with a byte.
cudaMemset3DAsync: Queue a fill of a box with a byte.
make_cudaExtent: Make the struct that holds a box's width, height and depth.
make_cudaPos: Make the struct that holds a position in a box.
make_cudaPitchedPtr: Make the struct that holds an address with its pitch and sizes.

# Code and launches
cuLibraryLoadData cudaLibraryLoadData: Load a cubin, fatbin or PTX from memory, for use in any context.
cuLibraryLoadFromFile cudaLibraryLoadFromFile: Load a cubin, fatbin or PTX from a file, for use in any context.
cuLibraryUnload cudaLibraryUnload: Unload a library, whose kernels can then no longer be used.
cuLibraryGetKernel cudaLibraryGetKernel: Look up a library's kernel by its symbol.
cuLibraryGetKernelCount cudaLibraryGetKernelCount: Return how many kernels a library has.
cuLibraryEnumerateKernels cudaLibraryEnumerateKernels: List a library's kernels.
cuLibraryGetGlobal cudaLibraryGetGlobal cuModuleGetGlobal: Return the address and size of a device variable, in the current context.
cuLibraryGetManaged cudaLibraryGetManaged: Return the address and size of a library's managed variable.
cuLibraryGetModule: Return a library's module in the current context.
cuLibraryGetUnifiedFunction cudaLibraryGetUnifiedFunction: Return the address that a device function has on all devices.
cuModuleLoad: Load a cubin, fatbin or PTX from a file into the current context.
cuModuleLoadData cuModuleLoadDataEx: Load a cubin, fatbin or PTX from memory into the current context.
cuModuleLoadFatBinary: Load a fatbin from memory into the current context.
cuModuleUnload: Unload a module, whose functions can then no longer be used.
cuModuleGetFunction: Look up a module's kernel by its symbol.
cuModuleGetFunctionCount: Return how many kernels a module has.
cuModuleEnumerateFunctions: List a module's kernels.
cuModuleGetLoadingMode: Say whether kernels are loaded at once or at their first use.
cuModuleGetTexRef cuModuleGetSurfRef: Look up a module's texture or surface reference by its name.
cuLinkCreate: Begin a link by the driver.
cuLinkAddData: Add code in memory to a link.
cuLinkAddFile: Add a file of code to a link.
cuLinkComplete: Finish a link, and return the cubin's address and size. It lasts until cuLinkDestroy.
cuLinkDestroy: Free a link and its cubin.
cudaGetKernel: Return the kernel handle for a kernel's host-side address.
cuKernelGetFunction: Return a kernel's function in the current context.
cuKernelGetLibrary: Return the library that a kernel is in.
cuFuncGetModule: Return the module that a function is in.
cuFuncGetName cudaFuncGetName cuKernelGetName: Return a kernel's symbol.
cuFuncGetParamCount cudaFuncGetParamCount cuKernelGetParamCount: Return how many parameters a kernel has.
cuFuncGetParamInfo cudaFuncGetParamInfo cuKernelGetParamInfo: Return the offset and size of one of a kernel's parameters.
cuFuncGetAttribute cuKernelGetAttribute: Return an attribute of a kernel, such as its number of registers.
cudaFuncGetAttributes: Return a struct of a kernel's attributes.
cuFuncSetAttribute cudaFuncSetAttribute cuKernelSetAttribute cudaKernelSetAttributeForDevice: Set an attribute of a kernel, such as its limit on dynamic shared memory.
cuFuncSetCacheConfig cudaFuncSetCacheConfig cuKernelSetCacheConfig: Set how a kernel prefers to divide L1 cache and shared memory.
cuFuncSetSharedMemConfig cudaFuncSetSharedMemConfig: Set a kernel's bank size for shared memory.
cuFuncIsLoaded: Say whether a function has been loaded yet.
cuFuncLoad: Load a function now, not at its first use.
cuLaunchKernel cudaLaunchKernel: Queue a kernel. Its arguments are not compared with its parameters.
cuLaunchKernelEx cudaLaunchKernelExC: Queue a kernel with launch attributes. Its arguments are not compared with its parameters.
cuLaunchCooperativeKernel cudaLaunchCooperativeKernel: Queue a kernel whose blocks all run at once, and so can wait for each other.
cuLaunchCooperativeKernelMultiDevice: Queue cooperative kernels on several devices together.
cuLaunch cuLaunchGrid cuLaunchGridAsync: Queue a kernel in the retired way, with the shape and arguments that were set on it.
cuFuncSetBlockShape cuFuncSetSharedSize cuParamSetSize cuParamSetTexRef cuParamSetf cuParamSeti cuParamSetv: Set that part of a function's next launch by the retired cuLaunch or cuLaunchGrid.
cuOccupancyMaxActiveBlocksPerMultiprocessor cudaOccupancyMaxActiveBlocksPerMultiprocessor cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags: Return how many such blocks of a kernel fit on one multiprocessor.
cuOccupancyMaxPotentialBlockSize cuOccupancyMaxPotentialBlockSizeWithFlags: Return the fewest blocks that fill the device, and the block size with the best occupancy.
cuOccupancyAvailableDynamicSMemPerBlock cudaOccupancyAvailableDynamicSMemPerBlock: Return the dynamic shared memory that a block can have if that many are to fit on a multiprocessor.
cuOccupancyMaxActiveClusters cudaOccupancyMaxActiveClusters: Return how many clusters of a launch fit on the device.
cuOccupancyMaxPotentialClusterSize cudaOccupancyMaxPotentialClusterSize: Return the largest cluster that a launch could have.
cuTensorMapEncodeTiled: Make a tensor map that moves boxes of a tensor.
cuTensorMapEncodeIm2col cuTensorMapEncodeIm2colWide: Make a tensor map that gathers pixels for a convolution.
cuTensorMapReplaceAddress: Point a tensor map at other memory.
cuTensorMapSetAllocationClass: Set the allocation class of a tensor map.

# Graphs
cuStreamBeginCapture cudaStreamBeginCapture: Start recording a stream's work into a new graph, in place of running it.
cuStreamBeginCaptureToGraph cudaStreamBeginCaptureToGraph: Start recording a stream's work into an existing graph.
cuStreamBeginRecaptureToGraph cudaStreamBeginRecaptureToGraph: Start recording a stream's work over the nodes of a graph that was captured before.
cuStreamEndCapture cudaStreamEndCapture: Stop recording a stream, and return the graph.
cuStreamBeginCaptureToCig: Start recording a stream's work for a graphics API's command list.
cuStreamEndCaptureToCig: Stop recording a stream for a graphics API.
cuStreamIsCapturing cudaStreamIsCapturing: Say whether a stream is being recorded.
cuStreamGetCaptureInfo cudaStreamGetCaptureInfo: Return the state of a stream's capture, with the nodes that its next work would follow.
cuStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies: Change the nodes that a recording stream's next work follows.
cuThreadExchangeStreamCaptureMode cudaThreadExchangeStreamCaptureMode: Set how captures restrict this thread's calls, and return the mode before.
cuGraphCreate cudaGraphCreate: Make an empty graph.
cuGraphDestroy cudaGraphDestroy: Destroy a graph and its nodes.
cuGraphClone cudaGraphClone: Copy a graph.
cuGraphGetId cudaGraphGetId cuGraphExecGetId cudaGraphExecGetId: Return a graph's identifying number.
cuGraphGetNodes cudaGraphGetNodes: List a graph's nodes.
cuGraphGetRootNodes cudaGraphGetRootNodes: List the nodes of a graph that follow no other.
cuGraphGetEdges cudaGraphGetEdges: List a graph's edges.
cuGraphAddDependencies cudaGraphAddDependencies: Add edges to a graph.
cuGraphRemoveDependencies cudaGraphRemoveDependencies: Remove edges from a graph.
cuGraphDebugDotPrint cudaGraphDebugDotPrint: Write a graph to a file for Graphviz.
cuGraphConditionalHandleCreate cudaGraphConditionalHandleCreate: Make the variable that steers a conditional node.
cuGraphAddNode cudaGraphAddNode: Add a node of any type to a graph.
cuGraphAddEmptyNode cudaGraphAddEmptyNode: Add a node that does nothing but order others.
cuGraphAddKernelNode cudaGraphAddKernelNode: Add a node that launches a kernel.
cuGraphAddMemcpyNode cudaGraphAddMemcpyNode cudaGraphAddMemcpyNode1D: Add a node that copies memory.
cuGraphAddMemsetNode cudaGraphAddMemsetNode: Add a node that fills memory.
cuGraphAddHostNode cudaGraphAddHostNode: Add a node that calls a host function.
cuGraphAddChildGraphNode cudaGraphAddChildGraphNode: Add a node that runs a copy of another graph.
cuGraphAddEventRecordNode cudaGraphAddEventRecordNode: Add a node that records an event.
cuGraphAddEventWaitNode cudaGraphAddEventWaitNode: Add a node that waits for an event.
cuGraphAddExternalSemaphoresSignalNode cudaGraphAddExternalSemaphoresSignalNode: Add a node that signals another API's semaphores.
cuGraphAddExternalSemaphoresWaitNode cudaGraphAddExternalSemaphoresWaitNode: Add a node that waits for another API's semaphores.
cuGraphAddBatchMemOpNode: Add a node that waits for, or writes, numbers in memory.
cuGraphAddMemAllocNode cudaGraphAddMemAllocNode: Add a node that allocates memory.
cuGraphAddMemFreeNode cudaGraphAddMemFreeNode: Add a node that frees a graph's memory.
cuGraphDestroyNode cudaGraphDestroyNode: Remove a node and its edges.
cuGraphNodeGetType cudaGraphNodeGetType: Return a node's type.
cuGraphNodeGetContainingGraph cudaGraphNodeGetContainingGraph: Return the graph that a node is in.
cuGraphNodeGetLocalId cudaGraphNodeGetLocalId: Return a node's number within its graph.
cuGraphNodeGetToolsId cudaGraphNodeGetToolsId: Return the number by which profilers know a node.
cuGraphNodeGetDependencies cudaGraphNodeGetDependencies: List the nodes that a node follows.
cuGraphNodeGetDependentNodes cudaGraphNodeGetDependentNodes: List the nodes that follow a node.
cuGraphNodeFindInClone cudaGraphNodeFindInClone: Return the copy of a node in a graph's clone.
cuGraphNodeGetParams cudaGraphNodeGetParams cuGraphBatchMemOpNodeGetParams cuGraphExternalSemaphoresSignalNodeGetParams cuGraphExternalSemaphoresWaitNodeGetParams cuGraphHostNodeGetParams cuGraphKernelNodeGetParams cuGraphMemAllocNodeGetParams cuGraphMemFreeNodeGetParams cuGraphMemcpyNodeGetParams cuGraphMemsetNodeGetParams cudaGraphExternalSemaphoresSignalNodeGetParams cudaGraphExternalSemaphoresWaitNodeGetParams cudaGraphHostNodeGetParams cudaGraphKernelNodeGetParams cudaGraphMemAllocNodeGetParams cudaGraphMemFreeNodeGetParams cudaGraphMemcpyNodeGetParams cudaGraphMemsetNodeGetParams: Return a node's parameters.
cuGraphExecBatchMemOpNodeSetParams cuGraphExecChildGraphNodeSetParams cuGraphExecExternalSemaphoresSignalNodeSetParams cuGraphExecExternalSemaphoresWaitNodeSetParams cuGraphExecHostNodeSetParams cuGraphExecKernelNodeSetParams cuGraphExecMemcpyNodeSetParams cuGraphExecMemsetNodeSetParams cuGraphExecNodeSetParams cudaGraphExecChildGraphNodeSetParams cudaGraphExecExternalSemaphoresSignalNodeSetParams cudaGraphExecExternalSemaphoresWaitNodeSetParams cudaGraphExecHostNodeSetParams cudaGraphExecKernelNodeSetParams cudaGraphExecMemcpyNodeSetParams cudaGraphExecMemsetNodeSetParams cudaGraphExecNodeSetParams cudaGraphExecMemcpyNodeSetParams1D: Change a node's parameters for the later launches of an executable graph.
cuGraphNodeSetParams cudaGraphNodeSetParams cuGraphBatchMemOpNodeSetParams cuGraphExternalSemaphoresSignalNodeSetParams cuGraphExternalSemaphoresWaitNodeSetParams cuGraphHostNodeSetParams cuGraphKernelNodeSetParams cuGraphMemcpyNodeSetParams cuGraphMemsetNodeSetParams cudaGraphExternalSemaphoresSignalNodeSetParams cudaGraphExternalSemaphoresWaitNodeSetParams cudaGraphHostNodeSetParams cudaGraphKernelNodeSetParams cudaGraphMemcpyNodeSetParams cudaGraphMemsetNodeSetParams cudaGraphMemcpyNodeSetParams1D: Change a node's parameters. Executable graphs keep the old ones.
cuGraphChildGraphNodeGetGraph cudaGraphChildGraphNodeGetGraph: Return the graph inside a node, which the node still owns.
cuGraphEventRecordNodeGetEvent cuGraphEventWaitNodeGetEvent cudaGraphEventRecordNodeGetEvent cudaGraphEventWaitNodeGetEvent: Return a node's event.
cuGraphEventRecordNodeSetEvent cuGraphEventWaitNodeSetEvent cudaGraphEventRecordNodeSetEvent cudaGraphEventWaitNodeSetEvent: Change a node's event.
cuGraphExecEventRecordNodeSetEvent cuGraphExecEventWaitNodeSetEvent cudaGraphExecEventRecordNodeSetEvent cudaGraphExecEventWaitNodeSetEvent: Change a node's event for the later launches of an executable graph.
cuGraphKernelNodeGetAttribute cudaGraphKernelNodeGetAttribute: Return a launch attribute of a kernel node.
cuGraphKernelNodeSetAttribute cudaGraphKernelNodeSetAttribute: Set a launch attribute of a kernel node.
cuGraphKernelNodeCopyAttributes cudaGraphKernelNodeCopyAttributes: Give one kernel node the launch attributes of another.
cuGraphInstantiate cudaGraphInstantiate cudaGraphInstantiateWithFlags cuGraphInstantiateWithParams cudaGraphInstantiateWithParams: Make an executable graph from a graph.
cuGraphExecGetFlags cudaGraphExecGetFlags: Return the flags that an executable graph was made with.
cuGraphExecUpdate cudaGraphExecUpdate: Give an executable graph the parameters of a graph with the same nodes and edges.
cuGraphExecDestroy cudaGraphExecDestroy: Destroy an executable graph. Queued launches still run.
cuGraphNodeGetEnabled cudaGraphNodeGetEnabled: Say whether an executable graph runs a node.
cuGraphNodeSetEnabled cudaGraphNodeSetEnabled: Make an executable graph run a node, or skip it.
cuGraphUpload cudaGraphUpload: Queue the transfer of an executable graph to the device, without running it.
cuGraphLaunch cudaGraphLaunch: Queue an executable graph.
cuDeviceGetGraphMemAttribute cudaDeviceGetGraphMemAttribute: Return a counter of the memory that graphs allocate on a device.
cuDeviceSetGraphMemAttribute cudaDeviceSetGraphMemAttribute: Reset a peak counter of the memory that graphs allocate on a device.
cuDeviceGraphMemTrim cudaDeviceGraphMemTrim: Give back the unused memory that a device keeps for graphs.
cuUserObjectCreate cudaUserObjectCreate: Make a counted object that calls a function when its count reaches zero.
cuUserObjectRetain cudaUserObjectRetain: Raise a user object's count.
cuUserObjectRelease cudaUserObjectRelease: Lower a user object's count.
cuGraphRetainUserObject cudaGraphRetainUserObject: Make a graph hold counts of a user object.
cuGraphReleaseUserObject cudaGraphReleaseUserObject: Make a graph give up counts of a user object.

# CUDA arrays, textures and surfaces
cuArrayCreate cudaMallocArray: Allocate a CUDA array of one or two dimensions, for textures and surfaces.
cuArray3DCreate cudaMalloc3DArray: Allocate a CUDA array of up to three dimensions, or with layers.
cuArrayDestroy cudaFreeArray: Free a CUDA array.
cuArrayGetDescriptor cuArray3DGetDescriptor cudaArrayGetInfo: Return a CUDA array's sizes and format.
cuArrayGetPlane cudaArrayGetPlane: Return one plane of a CUDA array that has several.
cuArrayGetMemoryRequirements cudaArrayGetMemoryRequirements cuMipmappedArrayGetMemoryRequirements cudaMipmappedArrayGetMemoryRequirements: Return the size and alignment of the memory that an array with deferred mapping needs.
cuArrayGetSparseProperties cudaArrayGetSparseProperties cuMipmappedArrayGetSparseProperties cudaMipmappedArrayGetSparseProperties: Return how a sparse array is divided into tiles.
cuMipmappedArrayCreate cudaMallocMipmappedArray: Allocate a CUDA array with levels of detail.
cuMipmappedArrayDestroy cudaFreeMipmappedArray: Free a mipmapped array.
cuMipmappedArrayGetLevel cudaGetMipmappedArrayLevel: Return one level of a mipmapped array.
cudaCreateChannelDesc: Make the struct that gives the type and bits of an element's channels.
cudaGetChannelDesc: Return the type and bits of a CUDA array's channels.
cuTexObjectCreate cudaCreateTextureObject: Make a texture, through which kernels sample memory.
cuTexObjectDestroy cudaDestroyTextureObject: Destroy a texture, but not its memory.
cuTexObjectGetResourceDesc cudaGetTextureObjectResourceDesc: Describe a texture's memory.
cuTexObjectGetResourceViewDesc cudaGetTextureObjectResourceViewDesc: Return the view through which a texture sees its memory.
cuTexObjectGetTextureDesc cudaGetTextureObjectTextureDesc: Return how a texture is sampled.
cuSurfObjectCreate cudaCreateSurfaceObject: Make a surface, through which kernels read and write a CUDA array.
cuSurfObjectDestroy cudaDestroySurfaceObject: Destroy a surface, but not its array.
cuSurfObjectGetResourceDesc cudaGetSurfaceObjectResourceDesc: Describe a surface's array.
cuTexRefCreate: Make a texture reference, which texture objects have replaced.
cuTexRefDestroy: Destroy a texture reference.
cuTexRefGetAddress cuTexRefGetAddressMode cuTexRefGetArray cuTexRefGetBorderColor cuTexRefGetFilterMode cuTexRefGetFlags cuTexRefGetFormat cuTexRefGetMaxAnisotropy cuTexRefGetMipmapFilterMode cuTexRefGetMipmapLevelBias cuTexRefGetMipmapLevelClamp cuTexRefGetMipmappedArray cuSurfRefGetArray: Return that setting of a reference, which texture and surface objects have replaced.
cuTexRefSetAddress cuTexRefSetAddress2D cuTexRefSetAddressMode cuTexRefSetArray cuTexRefSetBorderColor cuTexRefSetFilterMode cuTexRefSetFlags cuTexRefSetFormat cuTexRefSetMaxAnisotropy cuTexRefSetMipmapFilterMode cuTexRefSetMipmapLevelBias cuTexRefSetMipmapLevelClamp cuTexRefSetMipmappedArray cuSurfRefSetArray: Change that setting of a reference, which texture and surface objects have replaced.

# Other APIs
cuImportExternalMemory cudaImportExternalMemory: Import memory of another API, such as Vulkan.
cuDestroyExternalMemory cudaDestroyExternalMemory: Give up memory that was imported from another API.
cuExternalMemoryGetMappedBuffer cudaExternalMemoryGetMappedBuffer: Map imported memory at a device address.
cuExternalMemoryGetMappedMipmappedArray cudaExternalMemoryGetMappedMipmappedArray: Map imported memory as a mipmapped array.
cuImportExternalSemaphore cudaImportExternalSemaphore: Import a semaphore of another API, such as Vulkan.
cuDestroyExternalSemaphore cudaDestroyExternalSemaphore: Give up an imported semaphore.
cuSignalExternalSemaphoresAsync cudaSignalExternalSemaphoresAsync: Queue a signal to imported semaphores.
cuWaitExternalSemaphoresAsync cudaWaitExternalSemaphoresAsync: Make a stream wait for imported semaphores.
cuGraphicsGLRegisterBuffer cudaGraphicsGLRegisterBuffer: Register an OpenGL buffer, so that CUDA can map it.
cuGraphicsGLRegisterImage cudaGraphicsGLRegisterImage: Register an OpenGL texture or renderbuffer, so that CUDA can map it.
cuGraphicsEGLRegisterImage cudaGraphicsEGLRegisterImage: Register an EGL image for CUDA.
cuGraphicsVDPAURegisterOutputSurface cudaGraphicsVDPAURegisterOutputSurface cuGraphicsVDPAURegisterVideoSurface cudaGraphicsVDPAURegisterVideoSurface: Register a VDPAU surface, so that CUDA can map it.
cuGraphicsUnregisterResource cudaGraphicsUnregisterResource: End a graphics resource's registration.
cuGraphicsMapResources cudaGraphicsMapResources: Hand graphics resources to CUDA, in stream order.
cuGraphicsUnmapResources cudaGraphicsUnmapResources: Hand graphics resources back, in stream order.
cuGraphicsResourceSetMapFlags cudaGraphicsResourceSetMapFlags: Say whether CUDA will read or write a graphics resource.
cuGraphicsResourceGetMappedPointer cudaGraphicsResourceGetMappedPointer: Return the address and size of a mapped graphics buffer.
cuGraphicsResourceGetMappedMipmappedArray cudaGraphicsResourceGetMappedMipmappedArray: Return a mapped image as a mipmapped array.
cuGraphicsSubResourceGetMappedArray cudaGraphicsSubResourceGetMappedArray: Return one layer and level of a mapped image as a CUDA array.
cuGraphicsResourceGetMappedEglFrame cudaGraphicsResourceGetMappedEglFrame: Return a registered EGL resource as a frame.
cuGLGetDevices cudaGLGetDevices: List the devices behind the current OpenGL context.
cuGLInit: Start the retired form of sharing with OpenGL.
cuGLCtxCreate cuVDPAUCtxCreate: Make a context that shares with that API.
cuGLRegisterBufferObject cuGLUnregisterBufferObject: Begin or end the registration of an OpenGL buffer, in the retired way.
cuGLMapBufferObject cuGLMapBufferObjectAsync cuGLUnmapBufferObject cuGLUnmapBufferObjectAsync: Map or unmap an OpenGL buffer, in the retired way.
cuGLSetBufferObjectMapFlags: Say whether CUDA will read or write an OpenGL buffer, in the retired way.
cuVDPAUGetDevice cudaVDPAUGetDevice: Return the device behind a VDPAU device.
cudaVDPAUSetVDPAUDevice: Make a device share with a VDPAU device.
cuEventCreateFromEGLSync cudaEventCreateFromEGLSync: Make an event from an EGL sync object.
cuEGLStreamConsumerConnect cudaEGLStreamConsumerConnect cuEGLStreamConsumerConnectWithFlags cudaEGLStreamConsumerConnectWithFlags: Start taking frames from an EGL stream.
cuEGLStreamConsumerDisconnect cudaEGLStreamConsumerDisconnect: Stop taking frames from an EGL stream.
cuEGLStreamConsumerAcquireFrame cudaEGLStreamConsumerAcquireFrame: Take the next frame of an EGL stream.
cuEGLStreamConsumerReleaseFrame cudaEGLStreamConsumerReleaseFrame: Give a frame back to its EGL stream.
cuEGLStreamProducerConnect cudaEGLStreamProducerConnect: Start supplying frames to an EGL stream.
cuEGLStreamProducerDisconnect cudaEGLStreamProducerDisconnect: Stop supplying frames to an EGL stream.
cuEGLStreamProducerPresentFrame cudaEGLStreamProducerPresentFrame: Send a frame into an EGL stream.
cuEGLStreamProducerReturnFrame cudaEGLStreamProducerReturnFrame: Take back a frame that the consumer has finished with.

# Checkpoints
cuCheckpointProcessLock: Make a process's further CUDA calls wait.
cuCheckpointProcessCheckpoint: Move a locked process's device memory to the host, and free its GPUs.
cuCheckpointProcessRestore: Move a checkpointed process back onto GPUs. It stays locked.
cuCheckpointProcessUnlock: Let a locked process call CUDA again.
cuCheckpointProcessGetState: Say whether a process is running, locked or checkpointed.
cuCheckpointProcessGetRestoreThreadId: Return the id of the thread that restores a process.
cuCheckpointOperationComplete: Complete the checkpoint operation with that handle.
