#include "printing.h"

#include <algorithm>
#include <cstdio>

#include "addresses.h"
#include "faults.h"

namespace engine {
namespace {

constexpr int64_t WIDEST = 1 << 20;

class Formatter {
public:
    Formatter(Warp& warp, unsigned lane, const std::string& format, uint64_t arguments)
        : warp_(warp), lane_(lane), at_(format.c_str()), next_argument_(arguments) {}

    Formatted run() {
        while (*at_) {
            if (!accept('%')) result_.text += *at_++;
            else if (accept('%')) result_.text += '%';
            else convert();
        }
        return result_;
    }

private:
    bool accept(char c) { return *at_ == c && ++at_; }
    bool at_one_of(std::string_view set) const { return set.find(*at_) != set.npos; }

    template <class T>
    T argument() {
        T value;
        next_argument_ = round_up(next_argument_, sizeof value);
        std::memcpy(&value, locate_one(warp_, lane_, next_argument_, {Space::GENERIC, sizeof value, Use::READ}),
                    sizeof value);
        next_argument_ += sizeof value;
        ++result_.arguments_used;
        return value;
    }

    int count() {
        int64_t value = 0;
        if (accept('*')) value = argument<int32_t>();
        else
            while (at_one_of("0123456789") && value <= WIDEST) value = value * 10 + (*at_++ - '0');
        if (std::abs(value) > WIDEST)
            fail(warp_, lane_, Fault::UNDEFINED, "printf has a width past the limit of " + std::to_string(WIDEST));
        return int(value);
    }

    NumberType integer_type() {
        if (accept('h')) return accept('h') ? U8 : U16;
        if (accept('l')) return accept('l') || sizeof(long) == 8 ? U64 : U32;  // A kernel's long is the host's.
        return accept('z') || accept('j') || accept('t') ? U64 : U32;
    }

    void convert() {
        const char* start = at_ - 1;
        std::string flags = "%";
        while (at_one_of("-+ #0")) flags += *at_++;
        const int width = count(), precision = accept('.') ? count() : -1;
        NumberType type = integer_type();
        const auto print = [&](const std::string& conversion, auto value) {
            const std::string format = flags + "*.*" + conversion;
            std::string text(std::max(std::snprintf(nullptr, 0, format.c_str(), width, precision, value), 0), '\0');
            std::snprintf(text.data(), text.size() + 1, format.c_str(), width, precision, value);
            result_.text += text;
        };
        if (at_one_of("diouxX")) {
            if (at_one_of("di")) type.kind = NumberType::SIGNED;
            print({'l', 'l', *at_},
                  static_cast<long long>(type.extend(type.bits == 64 ? argument<uint64_t>() : argument<uint32_t>())));
        } else if (at_one_of("aAeEfFgG")) {
            print({*at_}, argument<double>());
        } else if (*at_ == 'c') {
            print("c", argument<int32_t>());
        } else if (*at_ == 's' || *at_ == 'p') {
            const auto address = argument<uint64_t>();
            if (!address) print("s", *at_ == 's' ? "(null)" : "(nil)");
            else
                print("s", (*at_ == 's' ? read_string(warp_, lane_, address, size_t(precision)) : hexadecimal(address))
                               .c_str());
        } else {
            result_.text.append(start, at_);
            return;
        }
        ++at_;
    }

    Warp& warp_;
    const unsigned lane_;
    const char* at_;
    uint64_t next_argument_;
    Formatted result_;
};

}  // namespace

std::string read_string(Warp& warp, unsigned lane, uint64_t address, size_t longest) {
    std::string text;
    while (text.size() < longest) {
        const auto next = char(*locate_one(warp, lane, address++, {Space::GENERIC, 1, Use::READ}));
        if (!next) break;
        text += next;
    }
    return text;
}

Formatted format_text(Warp& warp, unsigned lane, const std::string& format, uint64_t arguments) {
    return Formatter(warp, lane, format, arguments).run();
}

}  // namespace engine
