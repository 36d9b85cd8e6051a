"""What the built packages say about themselves."""

import base64
import hashlib
import json
import os
import re
import zipfile
from importlib.metadata import PathDistribution

import pytest
from conda_package_streaming.package_streaming import stream_conda_component
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from build_support.matrix import REPOSITORY
from build_support.sbom import RUNTIME_LICENSE
from ci.packages import DEFAULT_CHANNEL

WHEELS = sorted(DEFAULT_CHANNEL.glob("pip/*.whl"))
each_wheel = pytest.mark.parametrize("wheel", WHEELS, ids=lambda path: path.name)
EMBEDDED = {
    "cuda-bindings": ["cuda-cudart-static", "cython"],
    "cuda-core": ["cython"],
    "cuda-emulator": ["libstdc++"],
}


def metadata_of(wheel):
    [folder] = (path for path in zipfile.Path(wheel).iterdir() if path.name.endswith(".dist-info"))
    return PathDistribution(folder)


def files_of(package):
    files = {}
    for component in "pkg", "info":
        with package.open("rb") as stream:
            for archive, member in stream_conda_component(str(package), stream, component):
                files[member.name] = archive.extractfile(member).read()
    return files


@each_wheel
def test_a_wheel_has_a_valid_bill_and_the_licences_of_all_that_it_embeds(wheel):
    distribution = metadata_of(wheel)
    text = distribution.read_text("sboms/sbom.cdx.json")
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    bill = json.loads(text)
    assert bill["metadata"]["component"]["version"] == distribution.version
    assert [part["name"] for part in bill["components"]] == EMBEDDED.get(distribution.name, [])
    for part in bill["components"]:
        assert part["licenses"][0]["expression"] in distribution.metadata["License-Expression"]


@each_wheel
def test_a_wheels_record_lists_all_of_it(wheel):
    with zipfile.ZipFile(wheel) as archive:
        digests = {
            name: base64.urlsafe_b64encode(hashlib.sha256(archive.read(name)).digest()).decode()
            for name in archive.namelist()
            if not name.endswith(("/", "/RECORD"))
        }
    assert {str(f): f"{f.hash.value}=" for f in metadata_of(wheel).files if f.hash} == digests


def test_conda_packages_have_the_bill_and_the_licence_and_no_path_of_this_machine(artifacts):
    for artifact in artifacts:
        files = files_of(artifact.path)
        assert any(re.search(r"\.dist-info/sboms/sbom\.cdx\.json$", name) for name in files)
        licence = json.loads(files["info/index.json"])["license"]
        assert (RUNTIME_LICENSE in licence) == (artifact.name == "cuda-bindings")
        assert [name for name, data in files.items() if os.fsencode(REPOSITORY) in data] == []
        if artifact.name in EMBEDDED:
            assert any(name.endswith(".pyc") for name in files)
