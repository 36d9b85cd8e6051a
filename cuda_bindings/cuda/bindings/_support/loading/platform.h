/* All that the bindings' C needs of the operating system and of the compiler. platform.py is the part in Python. */
#pragma once

#include <Python.h>
#include <locale.h>
#include <stdint.h>
#include <stdlib.h>

typedef void (*ForkHandler)(void);
typedef void *(*ThreadWork)(void *);

#ifdef _MSC_VER
#define NOINLINE __declspec(noinline)
#else
#define NOINLINE __attribute__((noinline))
#endif

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#define NOGDI
#include <process.h>
#include <windows.h>

typedef SRWLOCK Lock;
typedef CONDITION_VARIABLE Condition;
typedef HANDLE Semaphore, Thread;

static inline void lock_init(Lock *lock) { InitializeSRWLock(lock); }
static inline void lock_acquire(Lock *lock) { AcquireSRWLockExclusive(lock); }
static inline void lock_release(Lock *lock) { ReleaseSRWLockExclusive(lock); }
static inline void condition_init(Condition *condition) { InitializeConditionVariable(condition); }
static inline void condition_wait(Condition *condition, Lock *lock) { SleepConditionVariableSRW(condition, lock, INFINITE, 0); }
static inline void condition_wake_all(Condition *condition) { WakeAllConditionVariable(condition); }
static inline int semaphore_init(Semaphore *semaphore) { return !(*semaphore = CreateSemaphoreW(NULL, 0, 1, NULL)); }
static inline void semaphore_post(Semaphore *semaphore) { ReleaseSemaphore(*semaphore, 1, NULL); }
static inline void semaphore_wait(Semaphore *semaphore) { WaitForSingleObject(*semaphore, INFINITE); }

static inline int thread_start(Thread *thread, ThreadWork work, void *argument, unsigned stack_bytes) {
    /* The two kinds of function differ only in their result, which nothing reads. */
    _beginthreadex_proc_type start = (_beginthreadex_proc_type)(void (*)(void))work;
    return !(*thread = (HANDLE)_beginthreadex(NULL, stack_bytes, start, argument, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL));
}
static inline void thread_detach(Thread thread) { CloseHandle(thread); }
static inline void thread_join(Thread thread) { WaitForSingleObject(thread, INFINITE), CloseHandle(thread); }
static inline uintptr_t this_thread(void) { return GetCurrentThreadId(); }
static inline uintptr_t this_process(void) { return GetCurrentProcessId(); }
static inline void sleep_a_millisecond(void) { Sleep(1); }
static inline void at_fork(ForkHandler before, ForkHandler in_parent, ForkHandler in_child) {}

/* A thread has no locale apart from the one that setlocale gives. */
static inline void save_thread_locale(void) {}
static inline void restore_thread_locale(void) {}

static inline int copy_if_readable(char *target, const char *source, size_t size) {
    return !size || ReadProcessMemory(GetCurrentProcess(), source, target, size, NULL);
}

static inline void *library_open(PyObject *name, int only_if_loaded) {
    wchar_t *text = PyUnicode_AsWideCharString(name, NULL);
    if (!text) return NULL;
    /* Neither the working directory nor PATH is searched, for the library or for those that it needs. */
    DWORD places = LOAD_LIBRARY_SEARCH_SYSTEM32, error, mode;
    for (wchar_t *slash = text; (slash = wcschr(slash, L'/'));) *slash = L'\\';
    if (wcschr(text, L'\\')) places = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
    HMODULE handle = NULL;
    Py_BEGIN_ALLOW_THREADS
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode); /* A damaged file would open a dialog. */
    if (only_if_loaded) GetModuleHandleExW(0, text, &handle);
    else handle = LoadLibraryExW(text, NULL, places);
    error = GetLastError();
    SetThreadErrorMode(mode, NULL);
    Py_END_ALLOW_THREADS
    PyMem_Free(text);
    if (handle) return handle;
    const char *cause = error == ERROR_MOD_NOT_FOUND    ? "cannot open it, or a library that it needs"
                        : error == ERROR_BAD_EXE_FORMAT ? "it is damaged, or is not for 64-bit Windows"
                                                        : "Windows would not load it";
    return PyErr_Format(PyExc_OSError, "%U: %s (error %lu)", name, cause, error);
}

static inline void *driver_if_loaded(const char *variable) {
    wchar_t name[64], *chosen = variable && mbstowcs(name, variable, 64) < 64 ? _wgetenv(name) : NULL;
    HMODULE handle = NULL;
    GetModuleHandleExW(0, chosen && *chosen ? chosen : L"nvcuda.dll", &handle);
    return handle;
}

static inline PyObject *library_path(void *handle) {
    wchar_t path[32768];
    DWORD length = GetModuleFileNameW(handle, path, (DWORD)Py_ARRAY_LENGTH(path));
    return length ? PyUnicode_FromWideChar(path, length) : PyErr_SetFromWindowsErr(0);
}

static inline void *library_symbol(void *handle, const char *name) { return (void *)GetProcAddress(handle, name); }
static inline void library_close(void *handle) { FreeLibrary(handle); }

static inline PyObject *library_folders(void) {
    wchar_t folder[MAX_PATH];
    return Py_BuildValue("[N]", PyUnicode_FromWideChar(folder, GetSystemDirectoryW(folder, MAX_PATH)));
}

#else

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

typedef pthread_mutex_t Lock;
typedef pthread_cond_t Condition;
typedef sem_t Semaphore;
typedef pthread_t Thread;

static inline void lock_init(Lock *lock) { pthread_mutex_init(lock, NULL); }
static inline void lock_acquire(Lock *lock) { pthread_mutex_lock(lock); }
static inline void lock_release(Lock *lock) { pthread_mutex_unlock(lock); }
static inline void condition_init(Condition *condition) { pthread_cond_init(condition, NULL); }
static inline void condition_wait(Condition *condition, Lock *lock) { pthread_cond_wait(condition, lock); }
static inline void condition_wake_all(Condition *condition) { pthread_cond_broadcast(condition); }
static inline int semaphore_init(Semaphore *semaphore) { return sem_init(semaphore, 0, 0); }
static inline void semaphore_post(Semaphore *semaphore) { sem_post(semaphore); }
static inline void semaphore_wait(Semaphore *semaphore) {
    while (sem_wait(semaphore)) continue; /* A signal has come. */
}

static inline int thread_start(Thread *thread, ThreadWork work, void *argument, unsigned stack_bytes) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_bytes) pthread_attr_setstacksize(&attributes, stack_bytes);
    int failure = pthread_create(thread, &attributes, work, argument);
    pthread_attr_destroy(&attributes);
    return failure;
}
static inline void thread_detach(Thread thread) { pthread_detach(thread); }
static inline void thread_join(Thread thread) { pthread_join(thread, NULL); }
static inline uintptr_t this_thread(void) { return (uintptr_t)pthread_self(); }
static inline uintptr_t this_process(void) { return getpid(); }
static inline void sleep_a_millisecond(void) { usleep(1000); }
static inline void at_fork(ForkHandler before, ForkHandler in_parent, ForkHandler in_child) {
    pthread_atfork(before, in_parent, in_child);
}

static inline locale_t *saved_thread_locale(void) {
    static _Thread_local locale_t saved;
    return &saved;
}
static inline void save_thread_locale(void) { *saved_thread_locale() = uselocale(NULL); }
static inline void restore_thread_locale(void) { uselocale(*saved_thread_locale()); }

static inline int copy_if_readable(char *target, const char *source, size_t size) {
    int ends[2];
    size_t done = 0;
    if (pipe(ends)) return 0;
    for (ssize_t step; done < size; done += step) {
        step = write(ends[1], source + done, Py_MIN(size - done, 4096));
        if (step <= 0 || read(ends[0], target + done, step) != step) break;
    }
    close(ends[0]), close(ends[1]);
    return done == size;
}

static inline void *library_open(PyObject *name, int only_if_loaded) {
    PyObject *encoded, *message;
    if (!PyUnicode_FSConverter(name, &encoded)) return NULL;
    const char *problem;
    void *handle;
    Py_BEGIN_ALLOW_THREADS
    handle = dlopen(PyBytes_AS_STRING(encoded), RTLD_NOW | RTLD_LOCAL | (only_if_loaded ? RTLD_NOLOAD : 0));
    problem = handle ? NULL : dlerror();
    Py_END_ALLOW_THREADS
    Py_DECREF(encoded);
    if (!handle && (message = PyUnicode_DecodeFSDefault(problem ? problem : "it is not loaded"))) {
        PyErr_SetObject(PyExc_OSError, message);
        Py_DECREF(message);
    }
    return handle;
}

static inline void *driver_if_loaded(const char *variable) {
    const char *chosen = variable ? getenv(variable) : NULL;
    return dlopen(chosen && *chosen ? chosen : "libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
}

static inline PyObject *library_path(void *handle) {
    struct link_map *entry;
    if (dlinfo(handle, RTLD_DI_LINKMAP, &entry)) return PyErr_Format(PyExc_OSError, "%s", dlerror());
    return PyUnicode_DecodeFSDefault(entry->l_name);
}

static inline void *library_symbol(void *handle, const char *name) { return dlsym(handle, name); }
static inline void library_close(void *handle) { dlclose(handle); }

static inline PyObject *library_folders(void) {
    void *program = dlopen(NULL, RTLD_NOW);
    Dl_serinfo sizes, *found;
    if (dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes)) return PyList_New(0);
    if (!(found = PyMem_Malloc(Py_MAX(sizes.dls_size, sizeof sizes)))) return PyErr_NoMemory();
    *found = sizes;
    Dl_serpath *paths = found->dls_serpath;
    PyObject *folders = PyList_New(dlinfo(program, RTLD_DI_SERINFO, found) ? 0 : found->dls_cnt);
    for (Py_ssize_t i = 0; folders && i < PyList_GET_SIZE(folders); i++) {
        PyObject *folder = PyUnicode_DecodeFSDefault(paths[i].dls_name);
        if (folder) PyList_SET_ITEM(folders, i, folder);
        else Py_CLEAR(folders);
    }
    PyMem_Free(found);
    return folders;
}

#endif
