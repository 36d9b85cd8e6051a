"""Runs a test function in a child process, for tests that need a driver of their own."""

import ast
import functools
import inspect
import multiprocessing
import os
import reprlib
import sys
import traceback
import types
import warnings
from pathlib import Path

import pytest
from _pytest.assertion.rewrite import rewrite_asserts

from support.system import WINDOWS

TIMEOUT = 1200 if "UNDER_QEMU" in os.environ else 120


def _variables_of(test, error):
    """They name the case, where one child goes through many because each child is slow to start."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    found = next((frame.f_locals for frame in frames if frame.f_code.co_name == test), {})
    return "".join(f"\n{name} = {_shown(value)}" for name, value in found.items())


def _shown(value):
    is_lambda = getattr(value, "__name__", None) == "<lambda>"
    return (
        f"the lambda on line {value.__code__.co_firstlineno}" if is_lambda else reprlib.repr(value)
    )


def _run_child(path, name, runner, environment, report):
    os.environ.clear()
    os.environ.update(environment)
    try:
        source = Path(path).read_bytes()
        tree = ast.parse(source, path)
        rewrite_asserts(tree, source)
        module = sys.modules["child_test"] = types.ModuleType("child_test")
        module.__file__ = path
        exec(compile(tree, path, "exec"), vars(module))
        warnings.filterwarnings("error", category=RuntimeWarning)
        runner(inspect.unwrap(getattr(module, name)))
    except pytest.skip.Exception as skipped:
        report.send(("skip", str(skipped)))
    except BaseException as error:
        report.send(("fail", traceback.format_exc() + _variables_of(name, error)))
    else:
        report.send(("pass", ""))


def in_child(test, prepare, provided, extra=()):
    """`prepare(**arguments)` gives a picklable function, which the child calls with the test.

    That function supplies the `provided` parameters; pytest supplies the rest, and the `extra` ones.
    """

    @functools.wraps(test)
    def run(**arguments):
        # A fork server has loaded no driver, and spares each child the slow imports.
        context = multiprocessing.get_context("spawn" if WINDOWS else "forkserver")
        if not WINDOWS:
            context.set_forkserver_preload(["pytest", "numpy"])
        receiver, sender = context.Pipe(duplex=False)
        path, runner = test.__code__.co_filename, prepare(**arguments)
        target = (path, test.__name__, runner, dict(os.environ), sender)
        child = context.Process(target=_run_child, args=target)
        child.start()
        sender.close()
        try:
            outcome, text = receiver.recv() if receiver.poll(TIMEOUT) else ("fail", "timed out")
        except (EOFError, BrokenPipeError):
            child.join()
            outcome, text = "fail", f"the process died with status {child.exitcode}"
        finally:
            child.kill()
            child.join()
            receiver.close()
        if outcome == "skip":
            pytest.skip(text)
        if outcome == "fail":
            pytest.fail(text, pytrace=False)

    names = [name for name in inspect.signature(test).parameters if name not in provided]
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    run.__signature__ = inspect.Signature([inspect.Parameter(n, kind) for n in [*names, *extra]])
    return run


def _call(test, **arguments):
    test(**arguments)


def in_a_child(test):
    """Runs a test in a process that has loaded no CUDA library and made no class yet."""
    return in_child(test, lambda **arguments: functools.partial(_call, **arguments), ())
