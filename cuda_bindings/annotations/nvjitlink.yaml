module: nvjitlink
convention: exceptions
headers: [nvJitLink.h]
status: nvJitLinkResult
missing: _NVJITLINKRESULT_INTERNAL_LOADING_ERROR
prefixes: [nvJitLink, NVJITLINK_]
error: {name: nvJitLinkError}
member_prefixes: {InputType: INPUT_}

# Newer libraries have these, and NVIDIA's cuda-core 1.3 imports them.
newer_functions:
  nvJitLinkGetLinkedLTOIR: nvJitLinkGetLinkedCubin
  nvJitLinkGetLinkedLTOIRSize: nvJitLinkGetLinkedCubinSize
python_names: {nvJitLinkGetLinkedLTOIR.cubin: ltoir}

restores_locale: [nvJitLinkComplete]
tracked:
  nvJitLinkHandle:
    create: nvJitLinkCreate
    destroy: nvJitLinkDestroy
    log: nvJitLinkGetErrorLog
    own_thread: nvJitLinkAdd* nvJitLinkComplete
    when_forked: NVJITLINK_ERROR_THREADPOOL

functions:
  nvJitLinkCreate: {handle: out, options: list numOptions or_address}
  nvJitLinkDestroy: {handle: in}
  nvJitLinkAddData: {data: image size kept}
  nvJitLinkAddFile: {fileName: string image}
  nvJitLinkGetLinkedCubin: {cubin: fills nvJitLinkGetLinkedCubinSize}
  nvJitLinkGetLinkedPtx: {ptx: fills nvJitLinkGetLinkedPtxSize}
  nvJitLinkGetLinkedLTOIR: {cubin ltoir: fills nvJitLinkGetLinkedLTOIRSize}
  nvJitLinkGetErrorLog: {log: fills nvJitLinkGetErrorLogSize}
  nvJitLinkGetInfoLog: {log: fills nvJitLinkGetInfoLogSize}
