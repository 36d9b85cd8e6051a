// Loads, stores, copies and fences.
#include "../execute/addresses.h"
#include "../execute/faults.h"
#include "lanewise.h"

namespace engine {
namespace {

// Kernels hand a flag and a value to other blocks in one access of 16 bytes, which a host may tear.
std::unique_lock<std::mutex> lock_if_wide(const Mode& mode) {
    static std::mutex wide_accesses;
    return mode.strong && mode.access_bytes > 8 ? std::unique_lock(wide_accesses) : std::unique_lock<std::mutex>();
}

using Widest = std::array<std::byte, 16>;

// The bytes that the compiler added to a load may be past the end of a buffer, or in use by another thread.
void read_used_bytes(Warp& warp, const Instruction& instruction, Mask lanes, const uint64_t* bases, Request whole,
                     std::array<Widest, WARP_SIZE>& copies) {
    const Mode& mode = instruction.mode;
    Pointers pointers;
    for (unsigned lane : Lanes{lanes}) {
        copies[lane].fill(POISON_BYTE);
        if ((bases[lane] + instruction.offsets[0]) % whole.size)
            locate(warp, bit(lane), bases, instruction.offsets[0], whole, pointers);  // Fails.
    }
    for (unsigned at = 0; at < whole.size; at += mode.access_bytes) {
        if (!(mode.used_bytes & bit(at))) continue;
        const Mask shared = locate(warp, lanes, bases, instruction.offsets[0] + at,
                                   {whole.space, mode.access_bytes, Use::READ}, pointers);
        if (shared) warp.block.races.read(warp, shared, pointers, mode.access_bytes, mode.strong);
        for (unsigned lane : Lanes{lanes}) std::memcpy(&copies[lane][at], pointers[lane], mode.access_bytes);
    }
}

template <class T, unsigned count>
void load(Warp& warp, const Instruction& instruction, Mask lanes) {
    const Mode& mode = instruction.mode;
    const Register base = instruction.operands[count];
    const Request request{mode.space, sizeof(T) * count, Use::READ};
    T values[count];
    if (base.bank == Register::CONSTANT && !mode.used_bytes &&
        (mode.space == Space::PARAMETER || mode.space == Space::CONSTANT)) {
        std::memcpy(values, locate_one(warp, lowest_bit(lanes), *warp.row(base) + instruction.offsets[0], request),
                    sizeof values);
        for (unsigned i = 0; i < count; ++i)
            fill_lanes(warp.row(instruction.operands[i]), lanes, [&](unsigned) { return to_bits(values[i]); });
        return;
    }
    Pointers pointers;
    std::array<Widest, WARP_SIZE> copies;
    if (mode.used_bytes) {
        read_used_bytes(warp, instruction, lanes, warp.row(base), request, copies);
        for (unsigned lane : Lanes{lanes}) pointers[lane] = copies[lane].data();
    } else if (const Mask shared = locate(warp, lanes, warp.row(base), instruction.offsets[0], request, pointers)) {
        warp.block.races.read(warp, shared, pointers, request.size, mode.strong);
    }
    uint64_t* results[count];
    for (unsigned i = 0; i < count; ++i) results[i] = warp.row(instruction.operands[i]);
    const auto lock = lock_if_wide(mode);
    for (unsigned lane : Lanes{lanes}) {
        std::memcpy(values, pointers[lane], sizeof values);
        for (unsigned i = 0; i < count; ++i) results[i][lane] = to_bits(values[i]);
    }
    if (mode.strong) {
        acquire(warp);
        warp.note_poll();
    }
}

template <class T, unsigned count>
void store(Warp& warp, const Instruction& instruction, Mask lanes) {
    const Mode& mode = instruction.mode;
    const Request request{mode.space, sizeof(T) * count, Use::WRITE};
    Pointers pointers;
    const Mask shared =
        locate(warp, lanes, warp.row(instruction.operands[0]), instruction.offsets[0], request, pointers);
    const uint64_t* sources[count];
    for (unsigned i = 0; i < count; ++i) sources[i] = warp.row(instruction.operands[1 + i]);
    if (mode.releases) std::atomic_thread_fence(std::memory_order_seq_cst);
    Mask unchanged = 0;
    const auto lock = lock_if_wide(mode);
    for (unsigned lane : Lanes{lanes}) {
        T values[count];
        for (unsigned i = 0; i < count; ++i) values[i] = T(sources[i][lane]);
        if (shared && !std::memcmp(pointers[lane], values, sizeof values)) unchanged |= bit(lane);
        std::memcpy(pointers[lane], values, sizeof values);
    }
    if (shared) warp.block.races.write(warp, shared, pointers, request.size, mode.strong, unchanged);
    if (mode.releases) release(warp);
}

// The copy is made at once, which is one of the orders that PTX allows. Bytes past those read are zero.
template <bool partial>
void copy_to_shared(Warp& warp, const Instruction& instruction, Mask lanes) {
    for (unsigned lane : Lanes{lanes}) {
        const auto operand = [&](unsigned index) { return warp.row(instruction.operands[index])[lane]; };
        const auto size = uint32_t(operand(2)), read = partial ? uint32_t(operand(3)) : size;
        if ((size != 4 && size != 8 && size != 16) || read > size)
            fail(warp, lane, Fault::UNDEFINED,
                 "cp.async reads " + counted(read, "byte") + " for a copy of " + std::to_string(size));
        std::byte bytes[16] = {};
        const uint64_t source = operand(1) + instruction.offsets[1];
        if (read == size) std::memcpy(bytes, locate_one(warp, lane, source, {Space::GLOBAL, size, Use::READ}), size);
        else
            for (unsigned i = 0; i < read; ++i)
                bytes[i] = *locate_one(warp, lane, source + i, {Space::GLOBAL, 1, Use::READ});
        Pointers pointers;
        locate(warp, bit(lane), warp.row(instruction.operands[0]), instruction.offsets[0],
               {Space::SHARED, size, Use::WRITE}, pointers);
        warp.block.races.write(warp, bit(lane), pointers, size, false,
                               std::memcmp(pointers[lane], bytes, size) ? 0 : bit(lane));
        std::memcpy(pointers[lane], bytes, size);
    }
}

void fence(Warp& warp, const Instruction&, Mask) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    release(warp);
    warp.note_poll();
}

void change_nothing(Warp&, const Instruction&, Mask) {}

const std::string PREFETCHES = ".L2::64B.L2::128B.L2::256B";
const std::string ACCESS_OPTIONS =
    SPACES + ORDERS + PREFETCHES +
    ".local.param.param::entry.param::func.weak.volatile.L1::evict_normal.L1::evict_unchanged"
    ".L1::evict_first.L1::evict_last.L1::no_allocate";

template <class T, unsigned count>
void add_access(Table& table, const std::string& type, char letter) {
    const std::string shape = count == 1 ? type : ".v" + std::to_string(count) + type;
    const auto list = [](char each) {
        return count == 1 ? std::string(1, each) : "{" + std::string(count, each) + "}";
    };
    const auto add = [&](const char* name, const std::string& operands, Handler run, const char* options) {
        table.add(name + shape, operands, run, ACCESS_OPTIONS + options).mode.access_bytes = sizeof(T) * count;
    };
    add("ld", list('d') + "a", load<T, count>, ".const.nc.ca.cg.cs.lu.cv");
    add("ldu", list('d') + "a", load<T, count>, "");
    add("st", "a" + list(letter), store<std::make_unsigned_t<T>, count>, ".wb.cg.cs.wt");
}

template <class T>
void add_type(Table& table, const std::string& type, char letter = LETTER<T>) {
    add_access<T, 1>(table, type, letter);
    add_access<T, 2>(table, type, letter);
    if constexpr (sizeof(T) < 8) add_access<T, 4>(table, type, letter);
}

template <class T>
void add_width(Table& table) {
    add_type<T>(table, suffix<T>('b'));
    add_type<T>(table, suffix<T>('u'));
    add_type<std::conditional_t<sizeof(T) == 8, T, std::make_signed_t<T>>>(table, suffix<T>('s'));
    if (sizeof(T) >= 4) add_type<T>(table, suffix<T>('f'), sizeof(T) == 8 ? 'F' : 'f');
}

}  // namespace

void add_memory(Table& table) {
    for (const auto add : {add_width<uint8_t>, add_width<uint16_t>, add_width<uint32_t>, add_width<uint64_t>})
        add(table);
    table.add("cp.async", "aai", copy_to_shared<false>, ".ca.cg" + SPACES + PREFETCHES);
    table.add("cp.async", "aaii", copy_to_shared<true>, ".ca.cg" + SPACES + PREFETCHES);
    table.add("cp.async.commit_group", "", change_nothing);
    table.add("cp.async.wait_group", "i", change_nothing);
    table.add("cp.async.wait_all", "", change_nothing);
    table.add("membar", "", fence, ".cta.gl.sys");
    table.add("fence", "", fence, ORDERS + ".sc");
    table.add("prefetch", "a", change_nothing, ".global.local.L1.L2.L2::evict_last.L2::evict_normal");
    table.add("prefetchu.L1", "a", change_nothing);
}

}  // namespace engine
