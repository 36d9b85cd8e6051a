"""Random signatures: the compiler itself confirms each size, offset, sign and spelling read back."""

import random

import pytest

from support.programs import program

SCALARS = [
    "bool", "char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned",
    "long", "unsigned long", "long long", "unsigned long long", "size_t", "float", "double",
    "float2", "int3", "uchar4", "dim3", "__half", "__half2", "__nv_bfloat16",
]  # fmt: skip
UNDERLYING = ["", " : unsigned char", " : short", " : unsigned", " : long long"]
PREAMBLE = '#include <cuda_bf16.h>\n#define KERNEL(name) extern "C" __global__ void name\n'
CHECKS = """
template <class A, class B> struct same { static const bool value = false; };
template <class A> struct same<A, A> { static const bool value = true; };
template <class T> using type = T;
#define CHECK(...) static_assert(__VA_ARGS__, #__VA_ARGS__);
"""


class Source:
    """With `plain`, it has only what one compile can tell."""

    def __init__(self, seed, plain):
        self.random, self.plain = random.Random(seed), plain
        self.names, self.text, self.members, self.kernels = [], PREAMBLE, {}, {}
        for number in range(8):
            self.add_type(f"T{number}")
        for number in range(8):
            self.add_kernel(f"k{number}")

    def declarator(self, name, *, is_member):
        base = self.random.choice(
            self.names if self.names and self.random.random() < 0.4 else SCALARS
        )
        shapes = ["{} {}"] * 4 + ["{}* {}", "const {}* {}", "{}* const* {}"]
        shapes += (
            ["{} {}[3]", "{} {}[2][2]"]
            if is_member
            else ["volatile {}* {}", "{} (*{})[2]", "void (*{1})({0})"]
        )
        return self.random.choice(shapes).format(base, name)

    def add_type(self, name):
        choice = self.random.choice
        scope = choice(["", "", "a::", "a::b::"])
        if self.random.random() < 0.3:
            text = f"enum {choice(['', 'class '])}{name}{choice(UNDERLYING)} {{ {name}_x }};"
        else:
            members = [f"m{number}" for number in range(self.random.randint(1, 5))]
            aligned = [""] if self.plain else ["", "", "alignas(64) "]
            body = "".join(
                f"{choice(aligned)}{self.declarator(m, is_member=True)}; " for m in members
            )
            head = f"struct {choice(['', '', '__align__(64) '])}{name}"
            text = f"{head} {{ {body}}};"
            if "64" not in text and self.random.random() < 0.3:
                text = f"\n#pragma pack(push, {choice([1, 2])})\n{text}\n#pragma pack(pop)\n"
            self.members[name] = members
        self.text += f"namespace {scope[:-2]} {{ {text} }}\n" if scope else f"{text}\n"
        self.names.append(f"::{scope}{name}" if not self.plain else scope + name)

    def add_kernel(self, name):
        names = [f"p{number}" for number in range(self.random.randint(0, 4))]
        listed = ", ".join(self.declarator(each, is_member=False) for each in names)
        heads = [f'extern "C" __global__ void {name}', f"__global__ void {name}"]
        self.text += f"{self.random.choice(heads if self.plain else [*heads, f'KERNEL({name})'])}({listed}) {{}}\n"
        self.kernels[name] = names


def claims(found, actual, members):
    """What is said of a type, as conditions on `actual`, which is C++ for it."""
    if found.size is not None:
        yield f"sizeof({actual}) == {found.size}"
        assert found.dtype.itemsize == found.size
    yield f"__is_enum({actual}) == {int(found.kind == 'enum')}"
    if found.kind == "enum":
        yield f"(type<__underlying_type({actual})>(-1) < 0) == {int(found.signed)}"
    if found.kind == "integer" and found.name != "char":
        yield f"(type<{actual}>(-1) < 0) == {int(found.signed)}"
    if found.kind in ("pointer", "array") and found.element.size is not None:
        item = f"decltype(item(*(type<{actual}>*)0))"
        yield from claims(found.element, f"type<{item}>::type", members)
    if found.fields is not None:
        assert [field.name for field in found.fields] == members[
            found.name.split()[-1].rpartition("::")[2]
        ]
        for field in found.fields:
            yield f"__INTADDR__(&((type<{actual}>*)0)->{field.name}) == {field.offset}"
            yield from claims(field.type, f"decltype(type<{actual}>::{field.name})", members)
    assert found.kind != "unknown"


@pytest.mark.parametrize("plain", [True, False], ids=["plain", "any"])
@pytest.mark.parametrize("seed", range(10))
def test_the_compiler_agrees(seed, plain, passes):
    source = Source(seed, plain)
    signatures = program(source.text).compile("ptx").signatures
    assert len(passes) == 1 or not plain
    assert {
        name: [p.name for p in s.parameters] for name, s in signatures.items()
    } == source.kernels
    conditions = []
    for name, signature in signatures.items():
        conditions.append(f"same<decltype({name}), void{str(signature).partition(name)[2]}>::value")
        for each in signature.parameters:
            assert each.type.kind != "struct" or each.type.fields is not None
            conditions += claims(each.type, str(each.type), source.members)
    helpers = "template <class T> struct box { typedef T type; }; template <class T> __device__ box<T> item(T*);"
    checks = "".join(f"CHECK({condition})\n" for condition in dict.fromkeys(conditions))
    program(source.text + CHECKS + helpers + checks, disable_warnings=True).compile("ptx")
