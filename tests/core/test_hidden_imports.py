"""What tools that freeze applications can see of cuda.core's imports."""

import modulefinder
import pkgutil
from pathlib import Path

import cuda.core
from support.system import copy_folder


def test_import_statements_lead_to_every_module_and_to_what_extensions_import(tmp_path):
    package = Path(cuda.core.__file__).parent
    (tmp_path / "cuda").mkdir()
    (tmp_path / "cuda/__init__.py").touch()  # modulefinder knows no namespace packages
    copy_folder(package, tmp_path / "cuda/core")
    finder = modulefinder.ModuleFinder([str(tmp_path)])
    finder.import_hook("cuda.core")
    installed = {module.name for module in pkgutil.walk_packages([str(package)], "cuda.core.")}
    assert len(installed) > 100
    assert installed - finder.modules.keys() == set()
    assert "cuda.core._hidden_imports" in finder.badmodules["ctypes"]  # from host_launch.pyx
