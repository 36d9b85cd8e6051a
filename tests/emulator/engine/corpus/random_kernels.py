"""Seeded random kernels. Each piece is made twice: as C++, and as NumPy over all the threads at once."""

import operator
import random

import numpy as np

from .cases import Group, assert_same

BLOCKS, THREADS, VARIABLES = 2, 96, 6
THREAD = np.arange(BLOCKS * THREADS)
OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
NARROW = {
    "signed char": "i1",
    "unsigned char": "u1",
    "short": "i2",
    "unsigned short": "u2",
    "int": "i4",
    "unsigned": "u4",
}


def as_float(value, dtype):
    return value.astype("i2").astype(dtype)


# Every value is 64 bits without a sign, and no operation is undefined for any operands.
FUNCTIONS = {
    **{f"(A {symbol} B)": function for symbol, function in OPERATORS.items()},
    **{
        f"U(unsigned(A) {symbol} unsigned(B))": lambda a, b, function=function: function(
            a, b
        ).astype("u4")
        for symbol, function in OPERATORS.items()
    },
    **{
        f"U(({c_type})(A + B))": lambda a, b, dtype=dtype: (a + b).astype(dtype)
        for c_type, dtype in NARROW.items()
    },
    "(A << B % 64)": lambda a, b: a << b % 64,
    "(A >> B % 64)": lambda a, b: a >> b % 64,
    "U(int(A) >> B % 32)": lambda a, b: a.astype("i4") >> (b % 32).astype("i4"),
    "(A / (B | 1))": lambda a, b: a // (b | 1),
    "U(int(A) % int(B % 999 + 1))": lambda a, b: np.fmod(
        a.astype("i4"), (b % 999 + 1).astype("i4")
    ),
    "U(min(int(A), int(B)))": lambda a, b: np.minimum(a.astype("i4"), b.astype("i4")),
    "max(A, B)": np.maximum,
    "U(short(A) < short(B))": lambda a, b: a.astype("i2") < b.astype("i2"),
    "(__popcll(A) + B)": lambda a, b: np.bitwise_count(a) + b,
    "U(__umulhi(A, B))": lambda a, b: a % 2**32 * (b % 2**32) >> 32,
    "U(__float_as_uint(float(short(A)) / (short(B) | 1)))": lambda a, b: (
        as_float(a, "f4") / as_float(b | 1, "f4")
    ).view("u4"),
    # Never of a constant, which NVRTC for Windows can fold to one unit off.
    "U(__double_as_longlong(sqrt(double(A ^ INDEX)) + short(B)))": lambda a, b: (
        np.sqrt((a ^ THREAD.astype("u8")).astype("f8")) + as_float(b, "f8")
    ).view("u8"),
    "U((long long)(float(int(A)) * short(B)))": lambda a, b: (
        a.astype("i4").astype("f4") * as_float(b, "f4")
    ).astype("i8"),
}


class Writer:
    """An expression runs as `run(state)`, and a statement as `run(state, active)`."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def expression(self, depth=2):
        if depth == 0 or self.random.random() < 0.15:
            if self.random.random() < 0.15:
                value = self.random.getrandbits(self.random.choice([3, 16, 64]))
                return f"{value}ull", lambda state: np.full(len(THREAD), value, "u8")
            index = self.random.randrange(VARIABLES)
            return f"v{index}", lambda state: state[index]
        text, function = self.random.choice(list(FUNCTIONS.items()))
        (a, run_a), (b, run_b) = self.expression(depth - 1), self.expression(depth - 1)
        text = text.translate({ord("A"): a, ord("B"): b})
        return text, lambda state: function(run_a(state), run_b(state)).astype("u8")

    def statements(self, count, depth):
        kinds = [self.assign, self.assign, self.use_array]
        kinds += [self.branch, self.loop] * (depth < 3) + [self.shuffle, self.share] * (depth == 0)
        texts, runs = zip(*(self.random.choice(kinds)(depth) for _ in range(count)), strict=True)
        return "\n".join(texts), lambda state, active: [run(state, active) for run in runs]

    def update(self, text, value):
        """Adds to a variable, so that no earlier mistake is lost."""
        index = self.random.randrange(VARIABLES)

        def run(state, active):
            state[index] = np.where(active, state[index] * 3 + value(state), state[index])

        return f"v{index} = v{index} * 3 + {text};", run

    def assign(self, depth):
        return self.update(*self.expression())

    def use_array(self, depth):
        (place, run_place), (value, run_value) = self.expression(1), self.expression(1)
        read, run_read = self.update(
            "own[v0 % 5]", lambda state: state["own"][THREAD, state[0] % 5]
        )

        def run(state, active):
            state["own"][active, (run_place(state) % 5)[active]] = run_value(state)[active]
            run_read(state, active)

        return f"own[{place} % 5] = {value}; {read}", run

    def branch(self, depth):
        test, run_test = self.expression(1)
        (yes, run_yes), (no, run_no) = self.statements(2, depth + 1), self.statements(1, depth + 1)

        def run(state, active):
            taken = run_test(state) % 3 != 0
            run_yes(state, active & taken)
            run_no(state, active & ~taken)

        return f"if ({test} % 3) {{\n{yes}\n}} else {{\n{no}\n}}", run

    def loop(self, depth):
        (count, run_count), (stop, run_stop) = self.expression(1), self.expression(1)
        body, run_body = self.statements(2, depth + 1)

        def run(state, active):
            counts = run_count(state) % 4
            for done in range(3):
                active = active & (counts > done)
                run_body(state, active)
                active = active & (run_stop(state) % 5 != 1)

        return (
            f"for (int i = {count} % 4; i > 0; i--) {{\n{body}\nif ({stop} % 5 == 1) break;\n}}",
            run,
        )

    def from_another_thread(self, text, size):
        (value, run_value), (source, run_source) = self.expression(1), self.expression(1)
        return self.update(
            text.format(value, f"{source} % {size}"),
            lambda state: run_value(state)[
                THREAD // size * size + (run_source(state) % size).astype(int)
            ],
        )

    def shuffle(self, depth):
        return self.from_another_thread("__shfl_sync(~0u, {}, {})", 32)

    def share(self, depth):
        return self.from_another_thread("share({}, {})", THREADS)


def random_group(seeds):
    group = Group(
        "random",
        f"""
    using U = unsigned long long;
    __device__ U share(U value, int source) {{
        __shared__ U values[{THREADS}];
        __syncthreads();
        values[threadIdx.x] = value;
        __syncthreads();
        return values[source];
    }}""",
    )
    names = [f"v{i}" for i in range(VARIABLES)]
    for seed in seeds:
        body, run = Writer(seed).statements(8, 0)
        reads = "".join(f"U {name} = x[INDEX * {VARIABLES} + {i}];" for i, name in enumerate(names))
        writes = "".join(f"x[INDEX * {VARIABLES} + {i}] = {name};" for i, name in enumerate(names))

        @group.kernel(
            f"(U* x) {{ U own[5] = {{}}; {reads}\n{body}\n{writes} }}", name=f"seed_{seed}"
        )
        def check(launch, random, run=run):
            x = random.integers(0, 2**64, (len(THREAD), VARIABLES), "u8")
            state = {"own": np.zeros((len(THREAD), 5), "u8"), **dict(enumerate(x.T.copy()))}
            run(state, np.ones(len(THREAD), bool))
            assert_same(
                launch(BLOCKS, THREADS, x), np.stack([state[i] for i in range(VARIABLES)], 1)
            )

    return group


group = random_group(range(40))
