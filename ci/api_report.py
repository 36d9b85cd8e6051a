"""Rewrite cuda_bindings/api/cuda-MAJOR.md from this environment's headers."""

from build_support.generate import run_generator
from build_support.toolkit import installed_toolkits
from build_support.versions import BINDINGS

from .wheels import project_folder

if __name__ == "__main__":
    run_generator(project_folder(BINDINGS), next(installed_toolkits()), "--report", "api")
