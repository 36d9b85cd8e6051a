/* Entry points that drivers still have and compiled clients still ask for, but CUDA 13's header hides. */
#if CUDA_VERSION >= 13000
CUresult cuCtxCreate_v2(CUcontext *pctx, unsigned int flags, CUdevice dev);
CUresult cuCtxCreate_v3(CUcontext *pctx, CUexecAffinityParam *paramsArray, int numParams, unsigned int flags,
                        CUdevice dev);
#define CAPTURE_INFO_PARAMETERS                                                                         \
    (CUstream hStream, CUstreamCaptureStatus *captureStatus_out, cuuint64_t *id_out, CUgraph *graph_out, \
     const CUgraphNode **dependencies_out, size_t *numDependencies_out)
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
CUresult cuStreamGetCaptureInfo_v2_ptsz CAPTURE_INFO_PARAMETERS;
#else
CUresult cuStreamGetCaptureInfo_v2 CAPTURE_INFO_PARAMETERS;
#endif
#endif
