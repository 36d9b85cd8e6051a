/* Stand-ins for what older toolkits lack, so that one source compiles with all. Follows cuda.h. */

#if CUDA_VERSION >= 13000
#define smallest_group(part) ((part)->sm.minSmPartitionSize)
#define group_alignment(part) ((part)->sm.smCoscheduledAlignment)
#else
#define smallest_group(part) 0
#define group_alignment(part) 0
#endif

#if CUDA_VERSION >= 13010
#define group_flags(part) ((part)->sm.flags)
#define workqueues(part) (&(part)->wqConfig)
#else
/* Nothing reads these: `require` refuses first. */
typedef struct {
    unsigned int smCount, coscheduledSmCount, preferredCoscheduledSmCount, flags;
} CU_DEV_SM_RESOURCE_GROUP_PARAMS;
typedef struct {
    unsigned int wqConcurrencyLimit, sharingScope;
} CUdevWorkqueueConfigResource;
#define CU_DEV_RESOURCE_TYPE_WORKQUEUE_CONFIG CU_DEV_RESOURCE_TYPE_INVALID
#define group_flags(part) 0
#define workqueues(part) ((CUdevWorkqueueConfigResource *)&(part)->sm)
#endif
