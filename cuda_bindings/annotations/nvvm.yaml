module: nvvm
convention: exceptions
headers: [nvvm.h]
status: nvvmResult
missing: _NVVMRESULT_INTERNAL_LOADING_ERROR
prefixes: [nvvm, NVVM_]
error: {name: nvvmError}

restores_locale: [nvvmCompileProgram nvvmVerifyProgram]
tracked:
  nvvmProgram: {create: nvvmCreateProgram, destroy: nvvmDestroyProgram, log: nvvmGetProgramLog}

functions:
  nvvmDestroyProgram: {prog: in}
  nvvmAddModuleToProgram nvvmLazyAddModuleToProgram: {buffer: source size, name: string optional}
  nvvmCompileProgram nvvmVerifyProgram: {options: list numOptions or_address}
  nvvmGetCompiledResult: {buffer: fills nvvmGetCompiledResultSize}
  nvvmGetProgramLog: {buffer: fills nvvmGetProgramLogSize}
