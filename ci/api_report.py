"""Rewrite cuda_bindings/api/cuda-MAJOR.md from this environment's headers."""

from build_support.generate import run_generator
from build_support.toolkit import require_toolkit
from build_support.versions import BINDINGS

from .toolkits import environment_entry, prepare_toolkit
from .wheels import project_folder

if __name__ == "__main__":
    prepare_toolkit()
    toolkit = require_toolkit(environment_entry().cuda)
    run_generator(project_folder(BINDINGS), toolkit, "--report", "api")
