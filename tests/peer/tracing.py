"""Notes which public names a probe uses."""

import ast
import types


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


def label_of(owner, name):
    if isinstance(owner, types.ModuleType):
        return name if owner.__name__.startswith("cuda.") else None
    kind = owner if isinstance(owner, type) else type(owner)
    return f"{kind.__name__}.{name}" if kind.__module__.startswith("cuda.") else None


class Tracer:
    def __init__(self):
        self.labels = set()

    def _use(self, label, function, arguments, keywords):
        self.labels.add(label)
        return function(*arguments, **keywords)

    def read(self, owner, name):
        return self._use(label_of(owner, name), getattr, (owner, name), {})

    def call_method(self, owner, name, /, *arguments, **keywords):
        return self._use(label_of(owner, name), getattr(owner, name), arguments, keywords)

    def call(self, function, /, *arguments, **keywords):
        is_cuda = (getattr(function, "__module__", None) or "").startswith("cuda.")
        label = getattr(function, "__name__", None) if is_cuda else None
        return self._use(label, function, arguments, keywords)
