# The first line of each function's help(). docs/annotations.md has the format.

# NVRTC
nvrtcVersion nvJitLinkVersion nvvmVersion nvFatbinVersion: Return the library's major and minor version.
nvrtcGetErrorString nvvmGetErrorString nvFatbinGetErrorString: Return the library's text for a status.
nvrtcGetNumSupportedArchs: Return how many architectures NVRTC compiles for.
nvrtcGetSupportedArchs: List the architectures that NVRTC compiles for, as 90 for sm_90.
nvrtcCreateProgram: Make a program from C++ source and any headers given as text.
nvrtcAddNameExpression: Ask the coming compile for the symbol of a C++ name. This instantiates a template.
nvrtcGetLoweredName: Return the symbol of a name that was added before the compile.
nvrtcCompileProgram nvvmCompileProgram: Compile a program with the given flags.
nvrtcDestroyProgram nvvmDestroyProgram: Free a program and its outputs.
nvrtcSetFlowCallback: Have a function asked, during a compile, whether to cancel it.
nvrtcGetProgramLogSize nvvmGetProgramLogSize: Return the bytes that the compiler's log needs, with its NUL.
nvrtcGetProgramLog nvvmGetProgramLog: Copy the compiler's log into a buffer.
nvrtcGetCUBINSize nvrtcGetPTXSize nvrtcGetLTOIRSize nvrtcGetNVVMSize nvrtcGetOptiXIRSize nvrtcGetTileIRSize nvvmGetCompiledResultSize: Return the bytes that this output of a compile needs.
nvrtcGetCUBIN nvrtcGetPTX nvrtcGetLTOIR nvrtcGetNVVM nvrtcGetOptiXIR nvrtcGetTileIR nvvmGetCompiledResult: Copy this output of a compile into a buffer.
nvrtcGetPCHCreateStatus: Say by the status whether a compile made a precompiled header.
nvrtcGetPCHHeapSize: Return the bytes that are set aside for precompiled headers.
nvrtcSetPCHHeapSize: Set aside that many bytes for precompiled headers.
nvrtcGetPCHHeapSizeRequired: Return the bytes that a program's precompiled header needs.
nvrtcGetBundledHeadersInfo: Describe the headers that come inside NVRTC.
nvrtcInstallBundledHeaders: Unpack the headers that come inside NVRTC into a folder.
nvrtcRemoveBundledHeaders: Delete the headers that were unpacked into a folder.

# NVVM
nvvmIRVersion: Return the major and minor versions of the IR and of the debug information that NVVM reads.
nvvmLLVMVersion: Return the major version of LLVM whose IR is read for an architecture.
nvvmCreateProgram: Make a program with no modules.
nvvmAddModuleToProgram: Add a module of IR, as text or bitcode.
nvvmLazyAddModuleToProgram: Add a module of which only what the others need is compiled, such as libdevice.
nvvmVerifyProgram: Check a program's IR without compiling it.

# nvJitLink
nvJitLinkCreate: Begin a link with the given flags, which must name an architecture.
nvJitLinkAddData: Add code in memory to a link.
nvJitLinkAddFile: Add a file of code to a link.
nvJitLinkComplete: Link the code that was added.
nvJitLinkDestroy: Free a link and its outputs.
nvJitLinkGetErrorLogSize nvJitLinkGetInfoLogSize: Return the bytes that this log needs.
nvJitLinkGetErrorLog nvJitLinkGetInfoLog: Copy this log into a buffer.
nvJitLinkGetLinkedCubinSize nvJitLinkGetLinkedPtxSize nvJitLinkGetLinkedLTOIRSize: Return the bytes that this output of a link needs.
nvJitLinkGetLinkedCubin nvJitLinkGetLinkedPtx nvJitLinkGetLinkedLTOIR: Copy this output of a link into a buffer.

# nvFatbin
nvFatbinCreate: Begin an empty fatbin.
nvFatbinAddCubin nvFatbinAddPTX nvFatbinAddLTOIR nvFatbinAddTileIR: Add code of this format to a fatbin.
nvFatbinAddReloc: Add the relocatable PTX of a host object file to a fatbin.
nvFatbinAddIndex: Add an index to a fatbin.
nvFatbinSize: Return the bytes that the finished fatbin needs.
nvFatbinGet: Copy the finished fatbin into a buffer.
nvFatbinDestroy: Free a fatbin's handle.
