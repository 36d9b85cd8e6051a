/* The checkpoint states of one process, whatever its pid. */
#include "fake.h"

#if CUDA_VERSION >= 12080
static CUprocessState state = CU_PROCESS_STATE_RUNNING;

static CUresult advance(CUprocessState from, CUprocessState to) {
    REQUIRE(state == from, CUDA_ERROR_ILLEGAL_STATE);
    state = to;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuCheckpointProcessGetState, 12080, (int pid, CUprocessState *out)) {
    BEGIN;
    *out = state;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuCheckpointProcessGetRestoreThreadId, 12080, (int pid, int *thread)) {
    BEGIN;
    *thread = pid + 1;
    return CUDA_SUCCESS;
}

DRIVER_FUNCTION(cuCheckpointProcessLock, 12080, (int pid, CUcheckpointLockArgs *arguments)) {
    BEGIN;
    log_line("lock %d timeout %u", pid, arguments ? arguments->timeoutMs : 0);
    return advance(CU_PROCESS_STATE_RUNNING, CU_PROCESS_STATE_LOCKED);
}

DRIVER_FUNCTION(cuCheckpointProcessCheckpoint, 12080, (int pid, CUcheckpointCheckpointArgs *arguments)) {
    BEGIN;
    return advance(CU_PROCESS_STATE_LOCKED, CU_PROCESS_STATE_CHECKPOINTED);
}

DRIVER_FUNCTION(cuCheckpointProcessRestore, 12080, (int pid, CUcheckpointRestoreArgs *arguments)) {
    BEGIN;
#if CUDA_VERSION >= 13000
    for (unsigned int i = 0; arguments && i < arguments->gpuPairsCount; i++) {
        CUcheckpointGpuPair *pair = &arguments->gpuPairs[i];
        log_line("move %d to %d", pair->oldUuid.bytes[15], pair->newUuid.bytes[15]);
    }
#endif
    return advance(CU_PROCESS_STATE_CHECKPOINTED, CU_PROCESS_STATE_LOCKED);
}

DRIVER_FUNCTION(cuCheckpointProcessUnlock, 12080, (int pid, CUcheckpointUnlockArgs *arguments)) {
    BEGIN;
    return advance(CU_PROCESS_STATE_LOCKED, CU_PROCESS_STATE_RUNNING);
}
#endif
