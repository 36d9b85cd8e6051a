"""Notes which public names a probe uses, and how long each use takes."""

import ast
import collections
import types
from time import perf_counter_ns as now

_READS = 10


class Rewriter(ast.NodeTransformer):
    """Sends calls, and reads and writes of attributes, through a Tracer named `_tracer`."""

    @staticmethod
    def _through(method, *arguments, keywords=()):
        target = ast.Attribute(ast.Name("_tracer", ast.Load()), method, ast.Load())
        return ast.Call(target, list(arguments), list(keywords))

    def visit_Attribute(self, node):
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            return node
        return self._through("read", node.value, ast.Constant(node.attr))

    def visit_Call(self, node):
        arguments = [self.visit(argument) for argument in node.args]
        keywords = [self.visit(keyword) for keyword in node.keywords]
        if isinstance(node.func, ast.Attribute):
            head = self.visit(node.func.value), ast.Constant(node.func.attr)
            return self._through("call_method", *head, *arguments, keywords=keywords)
        return self._through("call", self.visit(node.func), *arguments, keywords=keywords)


def _label(owner, name):
    if isinstance(owner, types.ModuleType):
        return name if owner.__name__.startswith("cuda.") else None
    kind = owner if isinstance(owner, type) else type(owner)
    return f"{kind.__name__}.{name}" if kind.__module__.startswith("cuda.") else None


class Tracer:
    def __init__(self, is_timing):
        self.is_timing = is_timing
        self.nanoseconds = collections.defaultdict(list)

    def _timed(self, label, function, arguments, keywords):
        if label is None:
            return function(*arguments, **keywords)
        times = self.nanoseconds[label]
        start = now()
        result = function(*arguments, **keywords)
        end = now()
        times.append(end - start)
        return result

    def read(self, owner, name):
        label = _label(owner, name)
        value = self._timed(label, getattr, (owner, name), {})
        if label and self.is_timing:  # One read is too short for the clock.
            start = now()
            for _ in range(_READS):
                getattr(owner, name)
            self.nanoseconds[label][-1] = (now() - start) / _READS
        return value

    def call_method(self, owner, name, /, *arguments, **keywords):
        return self._timed(_label(owner, name), getattr(owner, name), arguments, keywords)

    def call(self, function, /, *arguments, **keywords):
        is_cuda = (getattr(function, "__module__", None) or "").startswith("cuda.")
        label = getattr(function, "__name__", None) if is_cuda else None
        return self._timed(label, function, arguments, keywords)
