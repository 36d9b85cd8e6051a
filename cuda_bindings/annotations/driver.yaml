module: driver
name_in_cuda_12: cuda.cuda
headers: [cuda.h, cudaProfiler.h]
graphics_headers: [vdpau/vdpau.h, cudaGL.h, cudaEGL.h, cudaVDPAU.h]
own_headers: [retired_driver.h]
version_headers:
  [cudaTypedefs.h, cudaProfilerTypedefs.h, cudaGLTypedefs.h, cudaEGLTypedefs.h, cudaVDPAUTypedefs.h]
status: CUresult
missing: CUDA_ERROR_NOT_FOUND
per_thread_streams: true

by_platform:
  win-64:
    graphics_headers: [cudaGL.h]
    version_headers: [cudaTypedefs.h, cudaProfilerTypedefs.h, cudaGLTypedefs.h]

# Where drivers differ from cudaTypedefs.h.
versions:
  cuGetProcAddress: 12000
  cuLaunchHostFunc_v2: 13020
  cuStreamBeginCaptureToCig: 13020
  cuStreamEndCaptureToCig: 13020

after_fork_only: [cuGetErrorName cuGetErrorString cuDriverGetVersion]

eager_classes: true
keeps_gil:
  - cuCtxGetCurrent cuCtxGetDevice cuDriverGetVersion cuDeviceGet cuDeviceGetCount cuDeviceGetAttribute

streams: [CUstream]
same_family: {CUkern_st: CUfunc_st, CUgreenCtx_st: CUctx_st}
tracked:
  CUlinkState: {create: cuLinkCreate, destroy: cuLinkDestroy}
contexts: {create: cuCtxCreate, destroy: cuCtxDestroy cuCtxDetach}

struct_fields:
  "*.kernelParams": kernel_params
  "*.extra *.customStorageInfo_out CUmemDecompressParams.dstActBytes": address
  "*.dstHost": written
  "*.extSemArray *.paramsArray": list numExtSems
  CUDA_BATCH_MEM_OP_NODE_PARAMS.paramArray: list count
  CUDA_CONDITIONAL_NODE_PARAMS.phGraph_out: list size written
  CUDA_FABRIC_CPY_BATCH_NODE_PARAMS*.opList: list numOps
  CUDA_MEMCPY_BATCH_NODE_PARAMS*.attrs*: list numAttrs
  CUDA_MEMCPY_BATCH_NODE_PARAMS*.dsts CUDA_MEMCPY_BATCH_NODE_PARAMS*.srcs CUDA_MEMCPY_BATCH_NODE_PARAMS*.sizes: list count
  CUDA_MEM_ALLOC_NODE_PARAMS.accessDescs: list accessDescCount
  CUcheckpointCustomStorageInfo.perDeviceData: list deviceCount written
  CUcheckpointRestoreArgs.gpuPairs: list gpuPairsCount
  CUctxCreateParams.execAffinityParams: list numExecAffinityParams
  CUctxCreateParams.cigParams CUstreamCigCaptureParams.streamCigParams CUdevResource.nextResource: list 1
  CUlaunchConfig.attrs: list numAttrs
  CUgraphNodeParams.alloc: when type CU_GRAPH_NODE_TYPE_MEM_ALLOC
  CUgraphNodeParams.conditional: when type CU_GRAPH_NODE_TYPE_CONDITIONAL
  CUgraphNodeParams.extSemSignal: when type CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL
  CUgraphNodeParams.extSemWait: when type CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT
  CUgraphNodeParams.fabricCpyBatch: when type CU_GRAPH_NODE_TYPE_FABRIC_CPY_BATCH
  CUgraphNodeParams.memcpyBatch: when type CU_GRAPH_NODE_TYPE_MEMCPY_BATCH
  CUgraphNodeParams.memOp: when type CU_GRAPH_NODE_TYPE_BATCH_MEM_OP

struct_buffers:
  CUDA_MEMCPY2D:
    srcHost:
      {reads: WidthInBytes Height, from: srcXInBytes srcY, pitches: srcPitch, when: srcMemoryType CU_MEMORYTYPE_HOST}
    dstHost:
      {writes: WidthInBytes Height, from: dstXInBytes dstY, pitches: dstPitch, when: dstMemoryType CU_MEMORYTYPE_HOST}
  CUDA_MEMCPY3D CUDA_MEMCPY3D_PEER:
    srcHost:
      reads: WidthInBytes Height Depth
      from: srcXInBytes srcY srcZ
      pitches: srcPitch srcHeight
      when: srcMemoryType CU_MEMORYTYPE_HOST
    dstHost:
      writes: WidthInBytes Height Depth
      from: dstXInBytes dstY dstZ
      pitches: dstPitch dstHeight
      when: dstMemoryType CU_MEMORYTYPE_HOST
  CUmemDecompressParams:
    src: {reads: srcNumBytes}
    dst: {writes: dstNumBytes}
    dstActBytes: {writes: "4"}

values:
  CUpointer_attribute:
    "*_CONTEXT": CUcontext
    "*_MEMORY_TYPE *_IS_GPU_DIRECT_RDMA_CAPABLE *_ACCESS_FLAGS": unsigned
    "*_DEVICE_POINTER *_RANGE_START_ADDR *_MAPPING_BASE_ADDR": CUdeviceptr
    "*_HOST_POINTER": address
    "*_P2P_TOKENS": CUDA_POINTER_ATTRIBUTE_P2P_TOKENS
    "*_SYNC_MEMOPS *_IS_MANAGED *_IS_LEGACY_CUDA_IPC_CAPABLE *_MAPPED *_IS_HW_DECOMPRESS_CAPABLE": flag
    "*_BUFFER_ID *_RANGE_SIZE *_ALLOWED_HANDLE_TYPES *_MAPPING_SIZE *_MEMORY_BLOCK_ID": uint64
    "*_DEVICE_ORDINAL *_LOCALITY_DOMAIN_ORDINAL": int
    "*_MEMPOOL_HANDLE": CUmemoryPool
  CUmemPool_attribute:
    "*_REUSE_* *_LOCATION_ID *_LOCALITY_DOMAIN_ID *_HW_DECOMPRESS_ENABLED": int
    "*_RELEASE_THRESHOLD *_MEM_CURRENT *_MEM_HIGH *_MAX_POOL_SIZE": cuuint64_t
    "*_ALLOCATION_TYPE": CUmemAllocationType
    "*_EXPORT_HANDLE_TYPES": CUmemAllocationHandleType
    "*_LOCATION_TYPE": CUmemLocationType
  CUmem_range_attribute:
    "*_READ_MOSTLY *_LOCATION *_LOCATION_ID": int
    "*_ACCESSED_BY": int[]
    "*_LOCATION_TYPE": CUmemLocationType
  CUgraphMem_attribute:
    "*_MEM_CURRENT *_MEM_HIGH": cuuint64_t
  CUcoredumpSettings:
    "*_ENABLE_ON_EXCEPTION *_TRIGGER_HOST *_LIGHTWEIGHT *_ENABLE_USER_TRIGGER": bool
    "*_FILE *_PIPE": text[1024]
    "*_GENERATION_FLAGS": unsigned
  CUmemAllocationHandleType:
    "*_NONE *_POSIX_FILE_DESCRIPTOR": int
    "*_WIN32": address
    "*_WIN32_KMT": unsigned
    "*_FABRIC": CUmemFabricHandle
  CUlogicalEndpointIpcHandleType:
    "*_NONE *_FABRIC": CUlogicalEndpointFabricHandle
  CUmemRangeHandleType:
    "*_DMA_BUF_FD": int
  # An option that is not listed is an unsigned number. A second word names the option with the length.
  CUjit_option:
    "*_SIZE_BYTES *_COUNT": unsigned
    CU_JIT_WALL_TIME: float
    CU_JIT_INFO_LOG_BUFFER: address CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES
    CU_JIT_ERROR_LOG_BUFFER: address CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
    CU_JIT_GLOBAL_SYMBOL_NAMES: string[] CU_JIT_GLOBAL_SYMBOL_COUNT
    CU_JIT_GLOBAL_SYMBOL_ADDRESSES: address[] CU_JIT_GLOBAL_SYMBOL_COUNT
    CU_JIT_REFERENCED_KERNEL_NAMES: string[] CU_JIT_REFERENCED_KERNEL_COUNT
    CU_JIT_REFERENCED_VARIABLE_NAMES: string[] CU_JIT_REFERENCED_VARIABLE_COUNT
  CUlibraryOption:
    "*_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE": CUlibraryHostUniversalFunctionAndDataTable

functions:
  # Devices and contexts
  cuDeviceGetName: {name: out_string len}
  cuDeviceGetPCIBusId: {pciBusId: out_string len}
  cuDeviceGetLuid: {luid: out_string 8}
  cuDeviceGetTexture1DLinearMaxWidth: {maxWidthInElements: out}
  cuDeviceGet*AtomicCapabilities: {capabilities: out_list count, operations: list count}
  cuDeviceGetCliqueInfo: {cliqueInfo: out_list count, count: inout}
  cuDeviceGetGraphMemAttribute: {value: out_value attr}
  cuDeviceSetGraphMemAttribute: {value: in_value attr}
  cuCtxCreate: {pctx: out, ctxCreateParams: in, paramsArray: list numParams}
  cuDevSmResourceSplit*: {result: out_list nbGroups, input: in, remainder remaining: out}
  cuDevSmResourceSplit: {groupParams: list nbGroups updated optional}
  cuDevSmResourceSplitByCount: {nbGroups: inout}
  cuDevResourceGenerateDesc: {phDesc: out, resources: list nbResources}

  # Modules, libraries and the linker
  cuModuleLoad cuLinkAddFile cuLibraryLoadFromFile: {fname path fileName: string image}
  cuModuleLoad* cuLink*:
    module stateOut: out
    image fatCubin: image
    data: image size
    options: list numOptions
    optionValues: option_values options numOptions
  cuLinkAddData: {name: string optional}
  cuLibraryLoad*:
    library: out
    code: image
    jitOptions: list numJitOptions
    jitOptionsValues: option_values jitOptions numJitOptions
    libraryOptions: list numLibraryOptions
    libraryOptionValues: option_values libraryOptions numLibraryOptions
  cuModuleEnumerateFunctions: {functions: out_list numFunctions}
  cuLibraryEnumerateKernels: {kernels: out_list numKernels}

  # Memory
  cuMemHostRegister: {p: reads bytesize}
  cuMemcpy*: {srcHost: reads ByteCount, dstHost: writes ByteCount}
  cuMemcpyBatchAsync: {dsts srcs sizes: list count, attrs attrsIdxs: list numAttrs, failIdx: out}
  cuMemcpy3DBatchAsync: {opList: list numOps, failIdx: out}
  cuMemcpy*WithAttributesAsync: {attr op: in}
  cuMemPrefetchBatchAsync cuMemDiscard*BatchAsync:
    dptrs sizes: list count
    prefetchLocs prefetchLocIdxs: list numPrefetchLocs
  cuMemBatchDecompressAsync: {paramsArray: list count, errorIndex: out}
  cuMipmappedArrayCreate: {pHandle: out, pMipmappedArrayDesc: in}
  cuMemMapArrayAsync: {mapInfoList: list count}
  cuMemSetAccess cuMemPoolSetAccess: {desc map: list count}
  cuMemPoolGetAccess cuMemGet*MemPool cuMemSetMemPool: {location: in}
  cuMemPoolImportPointer: {shareData: in}
  cuMemPoolGetAttribute: {value: out_value attr}
  cuMemPoolSetAttribute: {value: in_value attr}
  cuMemGetHandleForAddressRange: {handle: out_value handleType}
  cuMem*ExportToShareableHandle: {shareableHandle handle_out: out_value handleType}
  cuMemImportFromShareableHandle: {osHandle: address}
  cuMemPoolImportFromShareableHandle: {handle: address}
  cuMemRangeGetAttribute: {data: out_value attribute dataSize}
  cuMemRangeGetAttributes:
    data: out_values attributes numAttributes dataSizes
    dataSizes attributes: list numAttributes
  cuMemGetLocationInfo: {location_out: list size/summaryGranularity updated}
  cuPointerGetAttribute: {data: out_value attribute}
  cuPointerSetAttribute: {value: in_value attribute}
  cuPointerGetAttributes: {attributes: list numAttributes, data: out_values attributes numAttributes}

  # Logical endpoints
  cuLogicalEndpointIdReserve: {baseLeId: out}
  cuLogicalEndpointBindAddr: {ptr: reads size}
  cuLogicalEndpointExport: {handle: out_value handleType}
  cuLogicalEndpointImport: {handle: address}
  cuLogicalEndpointQuery: {queryStatus: out}
  cuFabricCpyBatchAsync: {opList: list numOps}

  # Streams and launches
  cuLaunchHostFunc: {fn: value once hStream userData}
  cuStreamAddCallback: {callback: value once hStream userData}
  cuStreamBeginRecaptureToGraph: {userData: address}
  cuStreamBeginCaptureToCig: {streamCigCaptureParams: in}
  cuThreadExchangeStreamCaptureMode: {mode: inout}
  cuStreamGetCaptureInfo:
    captureStatus_out id_out graph_out numDependencies_out: out
    dependencies_out edgeData_out: borrowed_list numDependencies_out
  cuSignalExternalSemaphoresAsync cuWaitExternalSemaphoresAsync: {extSemArray paramsArray: list numExtSems}
  cuStreamBatchMemOp: {paramArray: list count}
  cuLaunchKernel* cuLaunchCooperativeKernel: {kernelParams: kernel_params, extra: address}
  cuLaunchCooperativeKernelMultiDevice: {launchParamsList: list numDevices}
  cuParamSetv: {ptr: reads numbytes}
  cuOccupancyAvailableDynamicSMemPerBlock: {dynamicSmemSize: out}
  cuOccupancyMaxActiveClusters: {config: in}

  # Graphs
  cuGraphAdd* cuGraphRemoveDependencies cuStreamBeginCaptureToGraph cuStreamUpdateCaptureDependencies:
    phGraphNode: out
    dependencies from to: list numDependencies
    dependencyData edgeData: list numDependencies optional
    nodeParams copyParams memsetParams: in
  cuGraphNodeSetParams cuGraphExecNodeSetParams: {nodeParams: in}
  cuGraphInstantiateWithParams: {instantiateParams: in}
  cuGraphExecUpdate: {resultInfo: explains CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE}
  cuGraphGetNodes: {nodes: out_list numNodes, numNodes: inout zero}
  cuGraphGetRootNodes: {rootNodes: out_list numRootNodes, numRootNodes: inout zero}
  cuGraphGetEdges: {from to edgeData: out_list numEdges, numEdges: inout zero}
  cuGraphNodeGetDependencies: {dependencies edgeData: out_list numDependencies, numDependencies: inout zero}
  cuGraphNodeGetDependentNodes:
    dependentNodes edgeData: out_list numDependentNodes
    numDependentNodes: inout zero
  cuUserObjectCreate: {object_out: out, ptr: address}

  # Textures and tensor maps
  cuTexRefSetBorderColor: {pBorderColor: list 4}
  cuTexRefGetBorderColor: {pBorderColor: out_list 4}
  cuTexRefGetFormat: {pFormat: out}
  cuTensorMapEncode*:
    tensorMap: out
    globalAddress: address
    globalDim elementStrides boxDim: list tensorRank
    globalStrides: list tensorRank-1
    pixelBoxLowerCorner pixelBoxUpperCorner: list tensorRank-2
  cuTensorMapReplaceAddress cuTensorMapSetAllocationClass: {tensorMap: in}

  # Tools
  cuCoredumpGetAttribute*: {value: out_value attrib, size: size_of value}
  cuCoredumpSetAttribute*: {value: in_value attrib, size: size_of value}
  cuLogsDumpTo*: {iterator: inout optional, buffer: writes size, size: inout}
  cuCheckpointProcess*: {args: in}

  # Graphics
  cuGraphicsMapResources cuGraphicsUnmapResources: {resources: list count or_address}
  cuGLGetDevices: {pCudaDeviceCount: out, pCudaDevices: out_list cudaDeviceCount}
  cuEGLStream*Disconnect cuEGLStream*Frame: {conn pStream: list 1 or_address optional}
  cuEGLStreamConsumerAcquireFrame: {pCudaResource: list 1 or_address optional}
  cuEGLStreamProducerReturnFrame: {eglframe: in}
  cuVDPAU*: {vdpGetProcAddress: address}
