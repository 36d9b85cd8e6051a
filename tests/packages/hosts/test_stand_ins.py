"""The hosts that cannot run here, against `support.hosts`."""

import pytest

from build_support.errors import BuildError
from build_support.versions import DISTRIBUTIONS
from ci.channels import open_channel
from ci.publish import publish as publish_in_process
from support.hosts import stand_in
from support.packaging import task
from support.s3 import BUCKET

CHANNELS = {
    "anaconda": ("public/label/rc", "ANACONDA_API_KEY"),
    "prefix": ("public", "PREFIX_API_KEY"),
    "artifactory": ("artifactory/private", "ARTIFACTORY_TOKEN"),
}
each_kind = pytest.mark.parametrize("kind", CHANNELS)


@pytest.fixture
def host(artifacts):
    with stand_in(artifacts) as host:
        yield host


def publish(host, kind, *arguments, succeeds=True, token=None, **settings):
    path, variable = CHANNELS[kind]
    settings[variable] = f"{host.token}\n" if token is None else token
    settings["ANACONDA_SERVER_URL"] = f"{host.url}/anaconda"
    url = f"{kind}+{host.url}/{path}"
    said = task("publish", "--partial", url, *arguments, succeeds=succeeds, **settings)
    said = said.replace(f"::add-mask::{host.token}\n", "")  # GitHub's runner takes this line out.
    assert host.token not in said and (not token or token not in said)
    return said


def assert_holds(host, artifacts):
    assert host.indexed == {each.channel_name: each.path.read_bytes() for each in artifacts}
    assert len(host.uploads) == len(artifacts)


@each_kind
def test_each_package_arrives_once_and_after_its_dependencies(host, artifacts, kind):
    assert publish(host, kind, "--dry-run").count("upload: ") == len(artifacts)
    assert host.files == {}
    publish(host, kind)
    assert publish(host, kind).count("skip (already there)") == len(artifacts)
    assert_holds(host, artifacts)
    rank = {each.channel_name: DISTRIBUTIONS.index(each.name) for each in artifacts}
    for name, listed in host.uploads:
        assert listed >= {other for other in rank if rank[other] < rank[name]}
    assert host.staged == ({"labels": ["rc"]} if kind == "anaconda" else {})


@each_kind
def test_a_rerun_finishes_a_broken_upload(host, artifacts, kind):
    host.refused = [each for each in artifacts if each.name == "cuda-core"][-1].channel_name
    publish(host, kind, succeeds=False)
    assert not [name for name in host.files if "cuda-python" in name]
    host.refused = None
    assert "skip (already there)" in publish(host, kind)
    assert_holds(host, artifacts)


@each_kind
def test_nothing_is_overwritten_even_before_it_is_indexed(host, artifacts, kind):
    host.files[artifacts[-1].channel_name] = b"another build"
    assert "has a different" in publish(host, kind, succeeds=False, ANACONDA_FORCE="true")
    assert host.uploads == []


@each_kind
def test_a_missing_or_wrong_token_uploads_nothing(host, kind):
    assert f"needs {CHANNELS[kind][1]}" in publish(host, kind, succeeds=False, token="")
    assert "holds a line break" in publish(host, kind, succeeds=False, token="two\nlines")
    publish(host, kind, succeeds=False, token="wrong-secret")
    assert host.files == {}


@pytest.mark.parametrize("kind", ["prefix", "artifactory"])
def test_a_workflow_needs_no_stored_token(host, artifacts, kind):
    publish(host, kind, token="", ARTIFACTORY_OIDC_PROVIDER="github", **host.identity_settings())
    assert_holds(host, artifacts)


def test_a_workflow_needs_no_stored_key_for_s3(host, s3, artifacts):
    host.aws_answer = f"""<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
        <AccessKeyId>{s3.settings["AWS_ACCESS_KEY_ID"]}</AccessKeyId>
        <SecretAccessKey>{s3.settings["AWS_SECRET_ACCESS_KEY"]}</SecretAccessKey><SessionToken/>
        </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>""".encode()
    settings = {name: value for name, value in s3.settings.items() if "KEY" not in name}
    settings["AWS_ROLE_ARN"] = "arn:aws:iam::000000000000:role/release"
    settings["AWS_ENDPOINT_URL_STS"] = f"{host.url}/sts"
    arguments = ("publish", "--partial", f"s3://{BUCKET}/by-role")
    assert "id-token: write" in task(*arguments, succeeds=False, **settings)
    said = task(*arguments, **settings, **host.identity_settings())
    assert f"Uploaded {len(artifacts)} packages" in said


def test_an_index_that_never_follows_stops_the_upload(host, artifacts, monkeypatch):
    monkeypatch.setenv("PREFIX_API_KEY", host.token)
    monkeypatch.setattr(host, "download", lambda subdir, file: (404, b""))
    channel = open_channel(f"prefix+{host.url}/public")
    channel.index_delay_s = 0.5
    with pytest.raises(BuildError, match=r"index lacks linux-64/cuda-bindings.*publish again"):
        publish_in_process(artifacts, channel, dry_run=False)
    assert all("cuda-bindings" in name for name in host.files)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("quetz+http://host.invalid/get/name", "must be an https URL"),
        ("quetz+https://host.invalid/name", r"must look like quetz\+https://HOST/get/CHANNEL"),
        ("prefix+https://host.invalid/--force", "must look like"),
        ("anaconda+https://host.invalid/t/secret/owner", "holds credentials"),
        ("artifactory+https://me:secret@host.invalid/artifactory/name", "holds credentials"),
    ],
)
def test_a_bad_url_is_refused_before_any_request(url, message):
    with pytest.raises(BuildError, match=message) as refusal:
        open_channel(url)
    assert "secret" not in str(refusal.value)
