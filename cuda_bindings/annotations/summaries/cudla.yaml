cudlaCreateDevice: Open an accelerator, to use together with CUDA or alone, and return its handle.
cudlaDestroyDevice: Close an accelerator, once its tasks have finished.
cudlaDeviceGetAttribute: Return one fact about an accelerator, in the matching field of the result.
cudlaDeviceGetCount: Return how many accelerators the machine has.
cudlaGetLastError: Return, without raising, the status with which a submitted task last failed.
cudlaGetNvSciSyncAttributes: Write into an NvSciSync attribute list what the accelerator needs to wait or signal.
cudlaGetVersion: Return the version of the cuDLA library as one number.
cudlaImportExternalMemory: Make an NvSciBuf usable in tasks, and return the address to give them.
cudlaImportExternalSemaphore: Make an NvSciSync object usable in tasks, and return the address to give them.
cudlaMemRegister: Make CUDA memory usable in tasks, and return the address to give them.
cudlaMemUnregister: Undo a registration or an import.
cudlaModuleGetAttributes: Return how many tensors of one kind a network has, or a list that describes them.
cudlaModuleLoadFromMemory: Load a compiled network onto an accelerator, and return its handle.
cudlaModuleUnload: Remove a network from its accelerator.
cudlaSetTaskTimeoutInMs: Limit how long each later task may run.
cudlaSubmitTask: Queue tasks on an accelerator, in the order of a CUDA stream if it has one.
