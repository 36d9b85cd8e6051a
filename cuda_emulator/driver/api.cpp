// The entry to every call: the lock, failures, handles, and finding functions by name.
#include "api.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cctype>
#include <cstdio>
#include <cstring>
#include <map>
#include <unordered_map>
#include <utility>

#include "platform.h"

namespace driver {
namespace {

struct Declaration {
    const char* name;
    int version;
};

struct Status {
    const char* name;
    CUresult value;
};

// The build lists these from the toolkit's headers.
constexpr Declaration DECLARATIONS[] = {
#include "declarations.inc"
};
constexpr Status STATUSES[] = {
#include "statuses.inc"
};

struct Functions : std::map<std::pair<std::string, int>, std::array<void*, 2>> {};
struct Objects : std::unordered_map<uint64_t, Object*> {};

// A program may keep what cuGetErrorString gives it, so the texts stay for a good while.
struct RecentTexts {
    std::mutex lock;
    std::array<std::string, 256> texts;
    size_t count = 0;
};

bool is_initialized = false;
thread_local Failure last_failure{CUDA_SUCCESS, {}};

CUresult note(Failure failure) {
    last_failure = std::move(failure);
    return last_failure.status;
}

std::string refusal(const std::string& what) {
    return "the emulated device does not have " + what + "; this needs a GPU";
}

template <size_t index>
CUresult CUDAAPI refused_function() {
    return note({CUDA_ERROR_NOT_SUPPORTED, refusal(DECLARATIONS[index].name)});
}

template <size_t... indices>
void* refusal_of(size_t index, std::index_sequence<indices...>) {
    static constexpr CUresult(CUDAAPI* const refusals[])() = {refused_function<indices>...};
    return reinterpret_cast<void*>(refusals[index]);
}

const char* name_of(CUresult value) {
    for (const Status& status : STATUSES)
        if (status.value == value) return status.name;
    return nullptr;
}

// "invalid value" for CUDA_ERROR_INVALID_VALUE.
std::string in_words(std::string name) {
    name.erase(0, name.rfind("CUDA_ERROR_", 0) == 0 ? std::strlen("CUDA_ERROR_") : std::strlen("CUDA_"));
    for (char& letter : name) letter = letter == '_' ? ' ' : static_cast<char>(std::tolower(letter));
    return name;
}

}  // namespace

thread_local Caller caller;

void fail(CUresult status, std::string message) {
    if (!message.empty() && message.back() == '.') message.pop_back();  // Callers go on with the sentence.
    throw Failure{status, std::move(message)};
}

void refuse(const std::string& what) { fail(CUDA_ERROR_NOT_SUPPORTED, refusal(what)); }

std::string hex(uint64_t number) {
    char text[24];
    std::snprintf(text, sizeof text, "0x%llx", static_cast<unsigned long long>(number));
    return text;
}

std::mutex& driver_lock() { return lasting<std::mutex>(); }

uint64_t this_thread() {
    static std::atomic<uint64_t> threads{0};
    thread_local const uint64_t number = ++threads;
    return number;
}

Object::Object() {
    static uint64_t objects_made = 0;
    id_ = ++objects_made;
    lasting<Objects>()[handle<uint64_t>()] = this;
}

Object::~Object() { lasting<Objects>().erase(handle<uint64_t>()); }

void Object::destroy_handle() {
    lasting<Objects>().erase(handle<uint64_t>());
    std::shared_ptr<Object> last = std::move(program_reference_);
}

Object* Object::with_handle(uint64_t handle) {
    auto found = lasting<Objects>().find(handle);
    return found == lasting<Objects>().end() ? nullptr : found->second;
}

CUresult run_call(Needs needs, bool per_thread_streams, void (*body)(void*), void* closure) {
    if (platform::is_forked_child()) return note({CUDA_ERROR_NOT_INITIALIZED, {}});
    std::lock_guard lock(driver_lock());
    try {
        require(is_initialized || needs == Needs::NOTHING, "cuInit has not been called", CUDA_ERROR_NOT_INITIALIZED);
        require(!caller.in_host_function || needs != Needs::INIT_OUTSIDE_HOST_FUNCTION,
                "the call came from a host function", CUDA_ERROR_NOT_PERMITTED);
        caller.per_thread_streams = per_thread_streams;
        body(closure);
        return CUDA_SUCCESS;
    } catch (Failure& failure) {
        return note(std::move(failure));
    } catch (const std::bad_alloc&) {
        return note({CUDA_ERROR_OUT_OF_MEMORY, {}});
    } catch (const std::exception& error) {
        return note({CUDA_ERROR_UNKNOWN, std::string("the emulator failed: ") + error.what()});
    }
}

bool add_function(const char* name, int version, void* with_legacy_stream, void* with_per_thread_stream) {
    lasting<Functions>()[{name, version}] = {with_legacy_stream, with_per_thread_stream};
    return true;
}

}  // namespace driver

using namespace driver;

CUresult CUDAAPI cuInit(unsigned int flags) {
    auto start = [](void* given) {
        require(!*static_cast<unsigned int*>(given), "the flags must be 0");
        if (!std::exchange(is_initialized, true)) platform::watch_for_forks();
    };
    return run_call(Needs::NOTHING, false, start, &flags);
}

CUresult CUDAAPI cuDriverGetVersion(int* version) {
    give_if_asked(version, CUDA_VERSION);
    return version ? CUDA_SUCCESS : note({CUDA_ERROR_INVALID_VALUE, {}});
}

CUresult CUDAAPI cuGetErrorName(CUresult status, const char** name) {
    return name && (*name = name_of(status)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult CUDAAPI cuGetErrorString(CUresult status, const char** text) {
    if (CUresult unknown = cuGetErrorName(status, text)) return unknown;
    if (platform::is_forked_child()) return CUDA_SUCCESS;  // A thread that is gone may hold the lock.
    bool is_explained = last_failure.status == status && !last_failure.message.empty();
    RecentTexts& recent = lasting<RecentTexts>();
    std::lock_guard lock(recent.lock);
    std::string& kept = recent.texts[recent.count++ % recent.texts.size()];
    kept = is_explained ? last_failure.message : in_words(*text);
    *text = kept.c_str();
    return CUDA_SUCCESS;
}

// NVRTC calls this without checking that it exists, and does without the driver if it fails.
CUresult CUDAAPI cuGetExportTable(const void** table, const CUuuid*) {
    give_if_asked(table, nullptr);
    return note({CUDA_ERROR_NOT_SUPPORTED, refusal("the private functions that NVIDIA's libraries use")});
}

CUresult CUDAAPI cuGetProcAddress_v2(const char* name, void** address, int version, cuuint64_t flags,
                                     CUdriverProcAddressQueryResult* outcome) {
    if (!name || !address) return note({CUDA_ERROR_INVALID_VALUE, {}});
    const Declaration* best = nullptr;
    auto result = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    for (const Declaration& declaration : DECLARATIONS) {
        if (std::strcmp(declaration.name, name)) continue;
        result = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        if (declaration.version <= version && (!best || declaration.version > best->version)) best = &declaration;
    }
    give_if_asked(outcome, best ? CU_GET_PROC_ADDRESS_SUCCESS : result);
    if (!best) {
        *address = nullptr;
    } else if (auto found = lasting<Functions>().find({name, best->version}); found != lasting<Functions>().end()) {
        *address = found->second[(flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0];
    } else {
        *address = refusal_of(best - DECLARATIONS, std::make_index_sequence<std::size(DECLARATIONS)>());
    }
    return CUDA_SUCCESS;
}

template <class Function>
static bool add_exported(const char* name, int version, Function* function) {
    return add_function(name, version, reinterpret_cast<void*>(function), reinterpret_cast<void*>(function));
}

static const bool exported_added[] = {
    add_exported("cuInit", 2000, cuInit),
    add_exported("cuDriverGetVersion", 2020, cuDriverGetVersion),
    add_exported("cuGetErrorName", 6000, cuGetErrorName),
    add_exported("cuGetErrorString", 6000, cuGetErrorString),
    add_exported("cuGetProcAddress", 12000, cuGetProcAddress_v2),
};
