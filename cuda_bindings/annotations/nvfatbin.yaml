module: nvfatbin
convention: exceptions
headers: [nvFatbin.h]
status: nvFatbinResult
missing: _NVFATBINRESULT_INTERNAL_LOADING_ERROR
prefixes: [nvFatbin, NVFATBIN_]
error: {name: nvFatbinError}

tracked:
  nvFatbinHandle: {create: nvFatbinCreate, destroy: nvFatbinDestroy}

python_names: {handle_indirect: handle}

functions:
  nvFatbinCreate: {handle_indirect: out, options: list optionsCount or_address}
  nvFatbinDestroy: {handle_indirect: in}
  nvFatbinAdd*: {code: image size}
  nvFatbinAddPTX: {code: source size}
  nvFatbinGet: {buffer: fills nvFatbinSize}
