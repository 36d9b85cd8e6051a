module: nvrtc
name_in_cuda_12: cuda.nvrtc
headers: [nvrtc.h]
status: nvrtcResult
missing: NVRTC_ERROR_INVALID_INPUT

restores_locale: [nvrtcCompileProgram]
tracked:
  nvrtcProgram: {create: nvrtcCreateProgram, destroy: nvrtcDestroyProgram}

functions:
  nvrtcCreateProgram: {prog: out, name: string optional, headers includeNames: list numHeaders}
  nvrtcDestroyProgram: {prog: in}
  nvrtcCompileProgram: {options: "list numOptions check:nvrtc_options"}
  nvrtcSetFlowCallback: {payload: address kept}
  nvrtcGetSupportedArchs: {supportedArchs: out_list nvrtcGetNumSupportedArchs}
  nvrtcGetPTX: {ptx: fills nvrtcGetPTXSize}
  nvrtcGetCUBIN: {cubin: fills nvrtcGetCUBINSize}
  nvrtcGetLTOIR: {LTOIR: fills nvrtcGetLTOIRSize}
  nvrtcGetNVVM: {nvvm: fills nvrtcGetNVVMSize}
  nvrtcGetOptiXIR: {optixir: fills nvrtcGetOptiXIRSize}
  nvrtcGetTileIR: {TileIR: fills nvrtcGetTileIRSize}
  nvrtcGetProgramLog: {log: fills nvrtcGetProgramLogSize}
  nvrtcInstallBundledHeaders nvrtcRemoveBundledHeaders: {errorLog: explains NVRTC_ERROR_BUILTIN_OPERATION_FAILURE}
