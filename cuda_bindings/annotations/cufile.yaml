module: cufile
convention: exceptions
platforms: [linux-64, linux-aarch64]
headers: [cufile.h]
status: CUfileError_t
missing: "" # a struct: all its bits are set
prefixes: [cuFile, CUfile, CUFile, cufile, CU_FILE_, CUFILE_]
error: {name: cuFileError, base: StatusPairError, describer: cufileop_status_error}
private: [CUfileError]
counts_bytes: [cuFileRead cuFileWrite cuFileReadv cuFileWritev]

# CUDA 13's library never returns from these if it finds no driver.
needs_driver:
  - cuFileDriverOpen cuFileBufRegister cuFileHandleRegister cuFileExportPCIeTopology cuFileRead* cuFileWrite*

# The header gives the first name to the second function; compiled clients ask for both.
borrowed:
  cuFileDriverClose_v2: {function: cuFileDriverClose, library: cufile}
from_driver: {pyCUresult: CUresult}

tracked:
  CUfileBatchHandle_t: {create: cuFileBatchIOSetUp, destroy: cuFileBatchIODestroy}

respellings: {p2_p: p2p}
reserved_fields: [base, size]
member_prefixes:
  FileHandleType: HANDLE_TYPE_
  ArrayConfigParameter: PARAM_
  BoolConfigParameter: PARAM_
  SizeTConfigParameter: PARAM_
  StringConfigParameter: PARAM_

array_classes: [Descr IOEvents IOParams IOVec PerGpuStats]
struct_fields:
  Descr.fs_ops: address

functions:
  cuFileHandleRegister: {descr: in}
  cuFileBufRegister: {bufPtr_base: reads length}
  cuFileRead: {bufPtr_base: writes bufPtr_offset size}
  cuFileWrite: {bufPtr_base: reads bufPtr_offset size}
  cuFileReadv cuFileWritev: {iov: spans, iovcnt: length_of iov, flags: value zero}
  cuFileReadv: {iov: spans written}
  cuFileReadAsync cuFileWriteAsync:
    bufPtr_base: address
    size_p file_offset_p bufPtr_offset_p: reads 8
    bytes_read_p bytes_written_p: writes 8
  cuFileBatchIOSubmit: {iocbp: in nr}
  cuFileBatchIOGetStatus: {nr: writes 4, iocbp: in nr written, timeout: in}
  cuFileDriverGetProperties: {props: in written}
  cuFileGetStatsL*: {stats: fitted cufile_stats}
  cuFileGetParameterString: {desc_str: out_text len}
  cuFileSetParameterString: {desc_str: string or_address}
  cuFileSetParameter*SlabArray: {size_values count_values: reads 8 8 len}
  cuFileGetParameter*SlabArray: {size_values count_values: writes 8 8 len}
