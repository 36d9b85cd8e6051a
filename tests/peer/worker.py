"""Runs probes on whichever packages import: worker.py PROBES OUTCOMES.

They run in a child, forked before CUDA is initialised. After a crash, a new child goes on.
"""

import ast
import ctypes
import gc
import importlib
import json
import os
import resource
import signal
import sys
import warnings

from peer.describe import describe, describe_error
from peer.tracing import Rewriter, Tracer

SECONDS_FOR_A_PROBE = 30


def compile_probe(source, is_traced):
    """The code, which leaves the last expression in `_value`, and the names that it reads."""
    tree = ast.parse(source)
    names = dict.fromkeys(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
    if isinstance(last := tree.body[-1], ast.Expr):
        tree.body[-1] = ast.Assign([ast.Name("_value", ast.Store())], last.value)
    if is_traced:
        tree = Rewriter().visit(tree)
    return compile(ast.fix_missing_locations(tree), "<probe>", "exec"), names


def run(code, names, tracer):
    from peer import fixtures

    try:
        scope = fixtures.scope_for(names)
    except Exception as error:
        return {"unprepared": describe_error(error)}
    scope["_tracer"] = tracer
    try:
        exec(code, scope)
    except Exception as error:
        return {"value": describe_error(error)}
    else:
        return {"value": describe(scope.get("_value"), tracer.read)}
    finally:
        fixtures.settle(scope)


def outcome_of(source, is_ordinary):
    tracer = Tracer()
    outcome = run(*compile_probe(source, is_ordinary), tracer)
    if is_ordinary:
        outcome["uses"] = list(filter(None, tracer.labels))
    return outcome


def answer(probes, outcomes):
    """Stops early if a probe has spoiled the process."""
    from peer import fixtures

    for source, is_ordinary in probes:
        signal.alarm(SECONDS_FOR_A_PROBE)
        outcome = outcome_of(source, is_ordinary)
        is_spoiled = fixtures.is_spoiled()
        print(json.dumps(outcome), file=outcomes, flush=True)
        if is_spoiled:
            return


def prepare():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")
    # NVIDIA's packages take a library that is loaded already.
    for variable, path in os.environ.items():
        if variable.startswith("CUDA_PYTHON_") and variable.endswith("_LIBRARY"):
            ctypes.CDLL(path)
    return importlib.import_module("peer.fixtures")


def main(probes_path, outcomes_path):
    prepare()
    with open(probes_path) as file:
        probes = json.load(file)
    gc.freeze()
    done = 0
    with open(outcomes_path, "a") as outcomes, open(outcomes_path) as written:
        while done < len(probes):
            if not (child := os.fork()):
                answer(probes[done:], outcomes)
                os._exit(0)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if status:  # A library may also end the process with exit().
                crash = signal.Signals(-status).name if status < 0 else f"exit status {status}"
                print(json.dumps({"crash": crash}), file=outcomes, flush=True)
            done += len(written.readlines())


if __name__ == "__main__":
    main(*sys.argv[1:])
