// How a driver function is written, and the handles that it takes.
//
//     DRIVER_FUNCTION(cuThing, 11020, (CUstream stream)) { ... }
//
// The name has no suffix, and the version is that of the signature in cudaTypedefs.h. The body holds
// the driver's one lock, and fails by throwing. A function that is not written is refused by name.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

namespace driver {

struct Failure {
    CUresult status;
    std::string message;  // What cuGetErrorString says of the status next.
};

[[noreturn]] void fail(CUresult status, std::string message);
[[noreturn]] void refuse(const std::string& what);  // It is not emulated.

inline void require(bool holds, const char* message, CUresult status = CUDA_ERROR_INVALID_VALUE) {
    if (!holds) fail(status, message);
}

template <class T>
T& at(T* pointer) {
    require(pointer, "a pointer argument is null");
    return *pointer;
}

template <class T, class Value>
void give_if_asked(T* place, const Value& value) {
    if (place) *place = static_cast<T>(value);
}

std::string hex(uint64_t number);

inline uint64_t round_up(uint64_t size, uint64_t unit) { return (size + unit - 1) / unit * unit; }

std::mutex& driver_lock();

// Never destroyed, because the driver's threads and Python's destructors outlive static objects.
template <class T>
T& lasting() {
    static T* const object = new T;
    return *object;
}

struct Caller {
    bool per_thread_streams = false;  // What the null stream means in the call in progress.
    bool in_host_function = false;
};
extern thread_local Caller caller;

uint64_t this_thread();

// ---- Handles

// Whatever has a handle. Handles are never reused, so a stale one is always noticed.
class Object : public std::enable_shared_from_this<Object> {
public:
    Object();
    Object(const Object&) = delete;
    virtual ~Object();

    uint64_t id() const { return id_; }

    template <class Handle>
    Handle handle() const {
        return (Handle)(FIRST_HANDLE + 16 * id_);
    }

    // The program owns it from now until `destroy_handle`.
    template <class Handle>
    Handle hand_out() {
        program_reference_ = shared_from_this();
        return handle<Handle>();
    }

    void take_back() { program_reference_ = nullptr; }  // The handle lasts as long as the object.
    void destroy_handle();
    bool is_handed_out() const { return program_reference_ != nullptr; }
    static Object* with_handle(uint64_t handle);

private:
    static constexpr uint64_t FIRST_HANDLE = uint64_t{0x4E} << 40;
    uint64_t id_;
    std::shared_ptr<Object> program_reference_;
};

template <class T, class Handle>
std::shared_ptr<T> find_if_alive(Handle handle) {
    T* object = dynamic_cast<T*>(Object::with_handle((uint64_t)handle));
    return object ? std::shared_ptr<T>(object->shared_from_this(), object) : nullptr;
}

template <class T, class Handle>
std::shared_ptr<T> find(Handle handle) {
    if (auto object = find_if_alive<T>(handle)) return object;
    fail(T::IF_UNKNOWN, hex((uint64_t)handle) + " is not " + T::NOUN + ", or it has been destroyed");
}

// ---- Defining functions

enum class Needs { NOTHING, INIT, INIT_OUTSIDE_HOST_FUNCTION };

CUresult run_call(Needs needs, bool per_thread_streams, void (*body)(void*), void* closure);

template <auto body, Needs needs, bool per_thread_streams, class... Arguments>
CUresult CUDAAPI exposed(Arguments... arguments) {
    auto call = [&] { body(arguments...); };
    auto invoke = [](void* closure) { (*static_cast<decltype(call)*>(closure))(); };
    return run_call(needs, per_thread_streams, invoke, &call);
}

bool add_function(const char* name, int version, void* with_legacy_stream, void* with_per_thread_stream);

// The conversions check the signature against the header's.
template <class Declared, auto body, Needs needs>
bool add_function(const char* name, int version) {
    Declared legacy = exposed<body, needs, false>, per_thread = exposed<body, needs, true>;
    return add_function(name, version, reinterpret_cast<void*>(legacy), reinterpret_cast<void*>(per_thread));
}

#define DEFINE_FUNCTION(name, version, Declared, body, needs, parameters)                 \
    static void body parameters;                                                          \
    static const bool body##_added = add_function<Declared, body, needs>(name, version); \
    static void body parameters

#define DRIVER_FUNCTION(name, version, parameters) \
    DEFINE_FUNCTION(#name, version, PFN_##name##_v##version, name##_##version, Needs::INIT_OUTSIDE_HOST_FUNCTION, parameters)

// One that a host function may call too.
#define DRIVER_QUERY(name, version, parameters) \
    DEFINE_FUNCTION(#name, version, PFN_##name##_v##version, name##_##version, Needs::INIT, parameters)

}  // namespace driver
