// NVRTC has assert built in. This makes it heed an NDEBUG that the source defines.
#ifdef NDEBUG
#undef assert
#define assert(...) ((void)0)
#endif
