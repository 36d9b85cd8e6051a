// The program's own resources, which graphs keep alive.
#include <algorithm>

#include "graph.h"

namespace driver {

struct UserObject : Object {
    static constexpr CUresult IF_UNKNOWN = CUDA_ERROR_INVALID_VALUE;
    static constexpr const char* NOUN = "a user object";

    CUhostFn destroy;
    void* data;
    uint64_t program_references = 0;

    ~UserObject() override {
        start(submit(0, {Task::HOST, [destroy = destroy, data = data] { destroy(data); }}, {}));
    }
};

DRIVER_QUERY(cuUserObjectRetain, 11030, (CUuserObject handle, unsigned count)) {
    auto object = find<UserObject>(handle);
    require(count, "the count is 0");
    object->program_references += count;
    object->hand_out<CUuserObject>();
}

DRIVER_QUERY(cuUserObjectRelease, 11030, (CUuserObject handle, unsigned count)) {
    auto object = find<UserObject>(handle);
    require(count && count <= object->program_references, "the program does not hold that many references");
    if (!(object->program_references -= count)) object->take_back();
}

DRIVER_FUNCTION(cuUserObjectCreate, 11030, (CUuserObject* handle, void* data, CUhostFn destroy, unsigned count, unsigned flags)) {
    require(handle && destroy && count && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC,
            "it needs a destructor, a reference and the flag CU_USER_OBJECT_NO_DESTRUCTOR_SYNC");
    auto object = std::make_shared<UserObject>();
    object->destroy = destroy;
    object->data = data;
    object->program_references = count;
    *handle = object->hand_out<CUuserObject>();
}

DRIVER_FUNCTION(cuGraphRetainUserObject, 11030, (CUgraph graph, CUuserObject handle, unsigned count, unsigned flags)) {
    auto& held = find<Graph>(graph)->user_objects;
    auto object = find<UserObject>(handle);
    require(count && flags <= CU_GRAPH_USER_OBJECT_MOVE, "the count is 0, or a flag is unknown");
    if (flags) cuUserObjectRelease_11030(handle, count);
    held.insert(held.end(), count, object);
}

DRIVER_FUNCTION(cuGraphReleaseUserObject, 11030, (CUgraph graph, CUuserObject handle, unsigned count)) {
    auto& held = find<Graph>(graph)->user_objects;
    auto object = find<UserObject>(handle);
    require(count && count <= std::count(held.begin(), held.end(), object), "the graph does not hold that many references");
    while (count--) held.erase(std::find(held.begin(), held.end(), object));
}

}  // namespace driver
