"""Seeded damage to PTX text."""

import re

TOKEN = re.compile(rb"\s+|[\w%$]+|\.\w+|.", re.DOTALL)
AWKWARD = [
    *rb"0 -1 3 255 4096 2147483648 4294967295 18446744073709551615 1e999 0f7FC00000 _".split(),
    *rb'{ } ( ) [ ] < > , ; : | ! @ + - = " /* // \ %r1 %tid.x %clock'.split(),
    *rb".v2 .v4 .b8 .b128 .f16 .f64 .pred .param .shared .local .extern .weak .reg .func".split(),
    b"\xff",
]


def kind(token):
    return token[:1].isdigit(), token[:1] == b".", token[:1] == b"%", token[:1].isalpha()


def mutated(text, random):
    tokens = TOKEN.findall(text)
    visible = [i for i, token in enumerate(tokens) if not token.isspace()]
    for _ in range(random.choice([1, 1, 2, 5])):
        at, choice = random.choice(visible), random.random()
        if choice < 0.6:  # A token of the same kind often leaves valid PTX, which reaches further.
            alike = [tokens[i] for i in random.choices(visible, k=40)] + AWKWARD
            tokens[at] = random.choice([t for t in alike if kind(t) == kind(tokens[at])] or AWKWARD)
        elif choice < 0.75:
            tokens[at] += random.choice(AWKWARD)
        elif choice < 0.85:
            start = random.choice(visible)
            tokens[at] += b"".join(tokens[start : start + random.randrange(60)])
        elif choice < 0.98:
            tokens[at] = b""
        else:
            return b"".join(tokens[:at])
    return b"".join(tokens)
