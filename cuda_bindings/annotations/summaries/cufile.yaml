# The first line of each function's help(). docs/annotations.md has the format.
cuFileDriverOpen: Start cuFile, which moves data between files and device memory.
cuFileDriverClose: Stop cuFile.
cuFileUseCount: Return how many users of cuFile the process has.
cuFileGetVersion: Return the library's version.
cufileop_status_error: Return the library's text for a status.
cuFileDriverGetProperties: Fill a struct with cuFile's settings and abilities.
cuFileDriverGetP2PFlags: Return the peer-to-peer flags for a kind of storage.
cuFileDriverSetP2PFlags: Set the peer-to-peer flags for a kind of storage.
cuFileDriverSetMaxCacheSize: Limit the device memory that cuFile uses as a buffer, in KB.
cuFileDriverSetMaxDirectIOSize: Limit the size of one direct transfer, in KB.
cuFileDriverSetMaxPinnedMemSize: Limit the device memory that cuFile pins, in KB.
cuFileDriverSetPollMode: Choose whether small transfers are waited for by polling.
cuFileGetParameterBool cuFileGetParameterSizeT cuFileGetParameterString: Return a setting of that type.
cuFileSetParameterBool cuFileSetParameterSizeT cuFileSetParameterString: Change a setting of that type.
cuFileGetParameterMinMaxValue: Return the range that a numeric setting may have.
cuFileGetParameterGpuBounceBufferSlabArray cuFileGetParameterPosixPoolSlabArray: Copy the sizes and counts of that pool's slabs into buffers.
cuFileSetParameterGpuBounceBufferSlabArray cuFileSetParameterPosixPoolSlabArray: Set the sizes and counts of that pool's slabs.
cuFileGetBARSizeInKB: Return the size of the window through which storage reaches a GPU's memory.
cuFileExportPCIeTopology: Write the machine's PCIe layout to a file.
cuFileHandleRegister: Register an open file, and return the handle that transfers take.
cuFileHandleDeregister: End a file's registration. The file stays open.
cuFileBufRegister: Register memory, so that transfers can reach it directly.
cuFileBufDeregister: End memory's registration.
cuFileStreamRegister: Prepare a stream for queued transfers.
cuFileStreamDeregister: Free what cuFile keeps for a stream.
cuFileRead cuFileReadv: Read from a file into memory, and return the number of bytes read.
cuFileWrite cuFileWritev: Write from memory to a file, and return the number of bytes written.
cuFileReadAsync: Queue a read. Keep the numbers that its pointers refer to alive until it is done.
cuFileWriteAsync: Queue a write. Keep the numbers that its pointers refer to alive until it is done.
cuFileBatchIOSetUp: Make a batch with room for that many transfers.
cuFileBatchIOSubmit: Start transfers in a batch.
cuFileBatchIOGetStatus: Wait for transfers of a batch, and collect their results.
cuFileBatchIOCancel: Try to stop a batch's transfers.
cuFileBatchIODestroy: Free a batch.
cuFileGetStatsLevel: Return how detailed the statistics are.
cuFileSetStatsLevel: Set how detailed the statistics are, from 0 for none to 3.
cuFileGetStatsL1 cuFileGetStatsL2 cuFileGetStatsL3: Fill a struct with the statistics of that level.
cuFileStatsStart: Start collecting statistics.
cuFileStatsStop: Stop collecting statistics.
cuFileStatsReset: Set the statistics to zero.
