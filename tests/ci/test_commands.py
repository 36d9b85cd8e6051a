import sys

import pytest

from build_support.errors import BuildError
from ci.commands import run

PROGRAM = "import sys; print('out', flush=True); sys.stderr.write('err'); sys.exit({})"


def test_a_log_is_shown_only_on_failure(tmp_path, capfd):
    log = tmp_path / "build.log"
    run(sys.executable, "-c", PROGRAM.format(0), log=log)
    assert (log.read_text(), *capfd.readouterr()) == ("out\nerr", "", "")
    with pytest.raises(BuildError, match="exit status 3"):
        run(sys.executable, "-c", PROGRAM.format(3), log=log)
    assert capfd.readouterr().err == "out\nerr"
