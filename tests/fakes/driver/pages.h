/* Memory that can be mapped at chosen addresses. Nothing can touch it until `open_pages`. */
#ifdef _WIN32
#include <windows.h>

typedef HANDLE Pages;

/* A view cannot go into a reservation, so this takes addresses that are far from all in use. */
static char *reserve_addresses(size_t size) { return (char *)((size_t)0x60 << 40); }

static int create_pages(Pages *pages, size_t size) {
    return (*pages = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, size >> 32, size, NULL)) != NULL;
}

static void release_pages(Pages pages) { CloseHandle(pages); }

static void map_pages(char *address, size_t size, Pages pages, size_t offset) {
    DWORD before;
    MapViewOfFileEx(pages, FILE_MAP_WRITE, offset >> 32, offset, size, address);
    VirtualProtect(address, size, PAGE_NOACCESS, &before);
}

#define EACH_VIEW(view) \
    MEMORY_BASIC_INFORMATION view; \
    for (char *end = address + size; address < end && VirtualQuery(address, &view, sizeof view); address += view.RegionSize)

static void unmap_pages(char *address, size_t size) { EACH_VIEW(view) UnmapViewOfFile(address); }

static void open_pages(char *address, size_t size) {
    DWORD before;
    EACH_VIEW(view) VirtualProtect(address, view.RegionSize, PAGE_READWRITE, &before);
}
#else
#include <sys/mman.h>
#include <unistd.h>

typedef int Pages;

static char *reserve_addresses(size_t size) { return mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0); }
static int create_pages(Pages *pages, size_t size) { return !ftruncate(*pages = memfd_create("chunk", MFD_CLOEXEC), size); }
static void release_pages(Pages pages) { close(pages); }
static void map_pages(char *address, size_t size, Pages pages, size_t offset) { mmap(address, size, PROT_NONE, MAP_SHARED | MAP_FIXED, pages, offset); }
static void unmap_pages(char *address, size_t size) { mmap(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0); }
static void open_pages(char *address, size_t size) { mprotect(address, size, PROT_READ | PROT_WRITE); }
#endif
