module: nvjitlink
convention: exceptions
headers: [nvJitLink.h]
status: nvJitLinkResult
missing: _NVJITLINKRESULT_INTERNAL_LOADING_ERROR
prefixes: [nvJitLink, NVJITLINK_]
error: {name: nvJitLinkError}
member_prefixes: {InputType: INPUT_}

restores_locale: [nvJitLinkComplete]
tracked:
  nvJitLinkHandle: {create: nvJitLinkCreate, destroy: nvJitLinkDestroy, log: nvJitLinkGetErrorLog}

functions:
  nvJitLinkCreate: {handle: out, options: list numOptions or_address}
  nvJitLinkDestroy: {handle: in}
  nvJitLinkAddData: {data: image size kept}
  nvJitLinkGetLinkedCubin: {cubin: fills nvJitLinkGetLinkedCubinSize}
  nvJitLinkGetLinkedPtx: {ptx: fills nvJitLinkGetLinkedPtxSize}
  nvJitLinkGetLinkedLTOIR: {ltoir: fills nvJitLinkGetLinkedLTOIRSize}
  nvJitLinkGetErrorLog: {log: fills nvJitLinkGetErrorLogSize}
  nvJitLinkGetInfoLog: {log: fills nvJitLinkGetInfoLogSize}
