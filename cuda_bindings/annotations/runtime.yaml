module: runtime
name_in_cuda_12: cuda.cudart
headers: [cuda_runtime.h, cuda_profiler_api.h]
included_headers:
  - cuda_runtime_api.h
  - device_types.h
  - driver_functions.h
  - driver_types.h
  - library_types.h
  - surface_types.h
  - texture_types.h
graphics_headers: [GL/gl.h, cuda_gl_interop.h, cuda_egl_interop.h, cuda_vdpau_interop.h]
status: cudaError_t
missing: cudaErrorCallRequiresNewerDriver
static: true
per_thread_streams: true
after_fork_only: [cudaDriverGetVersion cudaRuntimeGetVersion getLocalRuntimeVersion]

by_platform:
  win-64: {graphics_headers: [cuda_gl_interop.h]}

borrowed:
  getLocalRuntimeVersion: {function: cudaRuntimeGetVersion, library: cudart}

skip:
  cudaGLSetGLDevice cudaGL*BufferObject*: deprecated since CUDA 5; use the cudaGraphics functions
  cuda*Symbol*: takes the address of a variable that nvcc registered with the same copy of the runtime
  cudaSetDoubleFor* cudaLaunchCooperativeKernelMultiDevice: deprecated, and gone in CUDA 13

# Compiled clients check for this spelling, though CUDA 12's header has no const there.
declared_const: {cudaMemcpyBatchAsync: dsts}

eager_classes: true
keeps_gil: [cudaGetDevice cudaGetLastError cudaPeekAtLastError]

extends:
  cudaStream_t: CUstream
  cudaEvent_t: CUevent
  cudaGraph_t: CUgraph
  cudaGraphNode_t: CUgraphNode
  cudaGraphExec_t: CUgraphExec
  cudaUserObject_t: CUuserObject
  cudaFunction_t: CUfunction
  cudaMemPool_t: CUmemoryPool
  cudaEglStreamConnection: CUeglStreamConnection
same_family:
  CUkern_st: CUfunc_st
  cudaArray: CUarray_st
  cudaMipmappedArray: CUmipmappedArray_st
  cudaGraphicsResource: CUgraphicsResource_st
  CUexternalMemory_st: CUextMemory_st
  CUexternalSemaphore_st: CUextSemaphore_st
  cudaExecutionContext_st: CUctx_st
initial_values: {dim3: 1}

struct_fields:
  "*.kernelParams cudaLaunchParams.args": kernel_params
  "*.extra": address
  "*.extSemArray *.paramsArray": list numExtSems
  cudaConditionalNodeParams.phGraph_out: list size written
  cudaDevResource.nextResource: list 1
  cudaDeviceProp.name: text
  cudaLaunchConfig_t.attrs: list numAttrs
  cudaMemAllocNodeParams.accessDescs: list accessDescCount
  cudaMemcpyBatchNodeParams.attrs*: list numAttrs
  cudaMemcpyBatchNodeParams.dsts cudaMemcpyBatchNodeParams.srcs cudaMemcpyBatchNodeParams.sizes: list count
  cudaGraphNodeParams.alloc: when type cudaGraphNodeTypeMemAlloc
  cudaGraphNodeParams.conditional: when type cudaGraphNodeTypeConditional
  cudaGraphNodeParams.extSemSignal: when type cudaGraphNodeTypeExtSemaphoreSignal
  cudaGraphNodeParams.extSemWait: when type cudaGraphNodeTypeExtSemaphoreWait
  cudaGraphNodeParams.memcpyBatch: when type cudaGraphNodeTypeMemcpyBatch

struct_buffers:
  cudaMemcpy3DParms cudaMemcpy3DPeerParms:
    srcPtr.ptr:
      reads: extent.width extent.height extent.depth
      from: srcPos.x srcPos.y srcPos.z
      pitches: srcPtr.pitch srcPtr.ysize
      array: dstArray
    dstPtr.ptr:
      writes: extent.width extent.height extent.depth
      from: dstPos.x dstPos.y dstPos.z
      pitches: dstPtr.pitch dstPtr.ysize
      array: srcArray
  cudaMemcpy3DBatchOp:
    src.op.ptr.ptr:
      reads: extent.width extent.height extent.depth
      lengths: src.op.ptr.rowLength src.op.ptr.layerHeight
      array: dst.op.array.array when dst.type cudaMemcpyOperandTypeArray
      when: src.type cudaMemcpyOperandTypePointer
    dst.op.ptr.ptr:
      writes: extent.width extent.height extent.depth
      lengths: dst.op.ptr.rowLength dst.op.ptr.layerHeight
      array: src.op.array.array when src.type cudaMemcpyOperandTypeArray
      when: dst.type cudaMemcpyOperandTypePointer
  cudaMemsetParams:
    dst: {writes: width*elementSize height, pitches: pitch}
  cudaResourceDesc:
    res.linear.devPtr: {reads: res.linear.sizeInBytes, when: resType cudaResourceTypeLinear}
    res.pitch2D.devPtr:
      reads: >-
        res.pitch2D.width*((res.pitch2D.desc.x+res.pitch2D.desc.y+res.pitch2D.desc.z+res.pitch2D.desc.w)/8)
        res.pitch2D.height
      pitches: res.pitch2D.pitchInBytes
      when: resType cudaResourceTypePitch2D

values:
  cudaMemPoolAttr:
    "*Reuse* *LocationId *LocalityDomainId *HwDecompressEnabled": int
    "*ReleaseThreshold *MemCurrent *MemHigh *MaxPoolSize": driver.cuuint64_t
    "*AllocationType": cudaMemAllocationType
    "*ExportHandleTypes": cudaMemAllocationHandleType
    "*LocationType": cudaMemLocationType
  cudaMemRangeAttribute:
    "*ReadMostly *Location *LocationId": int
    "*AccessedBy": int[]
    "*LocationType": cudaMemLocationType
  cudaGraphMemAttributeType:
    "*MemCurrent *MemHigh": driver.cuuint64_t
  cudaMemAllocationHandleType:
    "*None *PosixFileDescriptor": int
    "*Win32": address
    "*Win32Kmt": unsigned
    "*Fabric": cudaMemFabricHandle_t
  cudaJitOption:
    "*SizeBytes": unsigned
    cudaJitWallTime: float
    cudaJitInfoLogBuffer: address cudaJitInfoLogBufferSizeBytes
    cudaJitErrorLogBuffer: address cudaJitErrorLogBufferSizeBytes
  cudaLibraryOption:
    "*HostUniversalFunctionAndDataTable": cudalibraryHostUniversalFunctionAndDataTable

functions:
  cudaLibraryLoadFromFile: {fileName: string image}
  cudaLaunchHostFunc: {fn: value once stream userData}
  cudaStreamAddCallback: {callback: value once stream userData}
  # Devices
  cudaDeviceGetPCIBusId: {pciBusId: out_string len}
  cudaDeviceGet*AtomicCapabilities: {capabilities: out_list count, operations: list count}
  cudaDeviceGetGraphMemAttribute: {value: out_value attr}
  cudaDeviceSetGraphMemAttribute: {value: in_value attr}
  cudaSetValidDevices: {device_arr: list len}
  cudaDevSmResourceSplit*: {result: out_list nbGroups, input: in, remainder remaining: out}
  cudaDevSmResourceSplit: {groupParams: list nbGroups updated optional}
  cudaDevSmResourceSplitByCount: {nbGroups: inout}
  cudaDevResourceGenerateDesc: {phDesc: out, resources: list nbResources}

  # Libraries and kernels
  cudaLibraryLoad*:
    library: out
    code: image
    jitOptions: list numJitOptions
    jitOptionsValues: option_values jitOptions numJitOptions
    libraryOptions: list numLibraryOptions
    libraryOptionValues: option_values libraryOptions numLibraryOptions
  cudaLibraryEnumerateKernels: {kernels: out_list numKernels}
  cudaFunc* cudaOccupancy* cudaLaunch*Kernel*: {func: address, args: kernel_params, dynamicSmemSize: out}
  cudaOccupancyMaxActiveClusters: {launchConfig: in}

  # Memory
  cudaHostRegister: {ptr: reads size}
  cudaMallocMipmappedArray: {mipmappedArray: out, desc: in}
  cudaMemcpy cudaMemcpyAsync cudaMemcpyPeer* cudaGraph*1D: {dst: writes count, src: reads count}
  cudaMemcpyToArray*: {src: reads count}
  cudaMemcpyFromArray*: {dst: writes count}
  cudaMemcpy2D cudaMemcpy2DAsync cudaMemcpy2DToArray*: {src: reads spitch width height}
  cudaMemcpy2D cudaMemcpy2DAsync cudaMemcpy2DFromArray*: {dst: writes dpitch width height}
  cudaMemcpyWithAttributesAsync: {dst: writes size, src: reads size, attr: in}
  cudaMemcpy3DWithAttributesAsync: {op: in}
  cudaMemcpyBatchAsync:
    dsts: buffers count sizes written
    srcs: buffers count sizes
    sizes: list count
    attrs attrsIdxs: list numAttrs
    failIdx: out
  cudaMemcpy3DBatchAsync: {opList: list numOps, failIdx: out}
  cudaMemset cudaMemsetAsync: {devPtr: writes count}
  cudaMemset2D*: {devPtr: writes pitch width height}
  cudaMemset3D*: {pitchedDevPtr: value spans extent}
  cudaMemPrefetchAsync cudaMemAdvise cudaMemRangeGetAttribute*: {devPtr: reads count}
  cudaMemPrefetchBatchAsync cudaMemDiscard*BatchAsync:
    dptrs: buffers count sizes
    sizes: list count
    prefetchLocs prefetchLocIdxs: list numPrefetchLocs
  cudaMemRangeGetAttribute: {data: out_value attribute dataSize}
  cudaMemRangeGetAttributes:
    data: out_values attributes numAttributes dataSizes
    dataSizes attributes: list numAttributes
  cudaMemGetLocationInfo: {devPtr: reads size, location_out: list size/summaryGranularity updated}
  cudaMemPoolGetAttribute: {value: out_value attr}
  cudaMemPoolSetAttribute: {value: in_value attr}
  cudaMemPoolSetAccess: {descList: list count}
  cudaMemPoolGetAccess cudaMemGet*MemPool cudaMemSetMemPool: {location: in}
  cudaMemPoolExportToShareableHandle: {shareableHandle: out_value handleType}
  cudaMemPoolImportFromShareableHandle: {shareableHandle: address}
  cudaMemPoolImportPointer: {exportData: in}

  # Streams
  cudaStreamAttachMemAsync: {devPtr: reads length}
  cudaStreamBeginRecaptureToGraph: {callbackData: in}
  cudaThreadExchangeStreamCaptureMode: {mode: inout}
  cudaStreamGetCaptureInfo:
    captureStatus_out id_out graph_out numDependencies_out: out
    dependencies_out edgeData_out: borrowed_list numDependencies_out
  cudaSignalExternalSemaphoresAsync cudaWaitExternalSemaphoresAsync:
    extSemArray paramsArray: list numExtSems

  # Graphs
  cudaGraphAdd* cudaGraphRemoveDependencies cudaStreamBeginCaptureToGraph cudaStreamUpdateCaptureDependencies:
    pGraphNode: out
    pDependencies dependencies from to: list numDependencies
    dependencyData edgeData: list numDependencies optional
    nodeParams pNodeParams pCopyParams pMemsetParams: in
    dptr: address
  cudaGraphNodeSetParams cudaGraphExecNodeSetParams: {nodeParams: in}
  cudaGraphInstantiateWithParams: {instantiateParams: in}
  cudaGraphExecUpdate: {resultInfo: explains cudaErrorGraphExecUpdateFailure}
  cudaGraphMemFreeNodeGetParams: {dptr_out: out address}
  cudaGraphGetNodes: {nodes: out_list numNodes, numNodes: inout zero}
  cudaGraphGetRootNodes: {pRootNodes: out_list pNumRootNodes, pNumRootNodes: inout zero}
  cudaGraphGetEdges: {from to edgeData: out_list numEdges, numEdges: inout zero}
  cudaGraphNodeGetDependencies:
    pDependencies edgeData: out_list pNumDependencies
    pNumDependencies: inout zero
  cudaGraphNodeGetDependentNodes:
    pDependentNodes edgeData: out_list pNumDependentNodes
    pNumDependentNodes: inout zero
  cudaUserObjectCreate: {object_out: out, ptr: address}

  # Tools
  cudaLogsDumpTo*: {iterator: inout optional, buffer: writes size, size: inout}

  # Graphics
  cudaGraphicsMapResources cudaGraphicsUnmapResources: {resources: list count or_address}
  cudaGLGetDevices: {pCudaDeviceCount: out, pCudaDevices: out_list cudaDeviceCount}
  cudaEGLStream*Disconnect cudaEGLStream*Frame: {conn pStream: list 1 or_address optional}
  cudaEGLStreamConsumerAcquireFrame: {pCudaResource: list 1 or_address optional}
  cudaEGLStreamProducerReturnFrame: {eglframe: in}
  cudaVDPAU*: {vdpGetProcAddress: address}
