"""Check the built conda packages and upload them. Run it again to finish an interrupted upload."""

from __future__ import annotations

import argparse
import hashlib
import time
from collections.abc import Sequence
from enum import Enum

from build_support.errors import BuildError
from build_support.versions import DISTRIBUTIONS

from .artifacts import Artifact
from .channels import URL_FORMS, Channel, FileChannel, open_channel
from .check_release import add_upload_arguments, checked_for_upload


class State(Enum):
    ABSENT = "upload"
    FRAGMENT = "upload again (an earlier copy was cut short)"
    PRESENT = "skip (already there)"
    DIFFERENT = "refuse"


def _indexed(channel: Channel, artifacts: Sequence[Artifact]) -> dict[str, str | None]:
    subdirs = {artifact.subdir for artifact in artifacts}
    return {name: sha for subdir in subdirs for name, sha in channel.indexed_hashes(subdir).items()}


def _state(channel: Channel, artifact: Artifact, indexed_hash: str | None) -> State:
    if indexed_hash not in (None, artifact.sha256):
        return State.DIFFERENT
    remote = channel.read(artifact.channel_name)
    if remote is None:
        return State.ABSENT
    if hashlib.sha256(remote).hexdigest() == artifact.sha256:
        return State.PRESENT
    # A server stores a file whole or not at all; a copy into a folder can stop anywhere.
    if isinstance(channel, FileChannel) and artifact.path.read_bytes().startswith(remote):
        return State.FRAGMENT
    return State.DIFFERENT


def _await_index(channel: Channel, artifacts: Sequence[Artifact]) -> None:
    deadline, pause = time.monotonic() + channel.index_delay_s, 0.25
    while True:
        indexed = _indexed(channel, artifacts)
        lacking = [
            artifact.channel_name
            for artifact in artifacts
            if indexed.get(artifact.channel_name, "absent") not in (None, artifact.sha256)
        ]
        if not lacking:
            return
        if time.monotonic() >= deadline:
            raise BuildError(f"the channel's index lacks {lacking[0]}; publish again.")
        time.sleep(pause)
        pause = min(2 * pause, 15)


def publish(artifacts: Sequence[Artifact], channel: Channel, *, dry_run: bool) -> None:
    artifacts = sorted(artifacts, key=lambda artifact: DISTRIBUTIONS.index(artifact.name))
    indexed = _indexed(channel, artifacts)
    by_state: dict[State, list[Artifact]] = {state: [] for state in State}
    for artifact in artifacts:
        state = _state(channel, artifact, indexed.get(artifact.channel_name))
        by_state[state].append(artifact)
        print(f"{state.value}: {artifact.channel_name}", flush=True)
    if by_state[State.DIFFERENT]:
        raise BuildError(
            f"the channel has a different {by_state[State.DIFFERENT][0].channel_name}, so nothing "
            "was uploaded; a published file is never replaced, so release under a new tag."
        )
    if dry_run:
        print("Dry run: the channel is unchanged")
        return

    if isinstance(channel, FileChannel):
        for artifact in by_state[State.FRAGMENT]:
            (channel.root / artifact.channel_name).unlink()
    if len(by_state[State.ABSENT]) < len(artifacts):
        channel.reindex()  # An interrupted run may have left any of the index files behind.
    waiting = [artifact for artifact in artifacts if artifact not in by_state[State.PRESENT]]
    for name in DISTRIBUTIONS:  # No package is visible before those that it depends on.
        if paths := [artifact.path for artifact in waiting if artifact.name == name]:
            channel.upload(paths)
        _await_index(channel, [artifact for artifact in artifacts if artifact.name == name])
    print(f"Uploaded {len(waiting)} packages; all {len(artifacts)} are in the channel's index")


def main() -> None:
    parser = argparse.ArgumentParser(prog="pixi run publish", description=__doc__)
    parser.add_argument("channel", metavar="CHANNEL_URL", help=URL_FORMS)
    parser.add_argument("--dry-run", action="store_true", help="check and list; change nothing")
    add_upload_arguments(parser)
    arguments = parser.parse_args()
    channel = open_channel(arguments.channel)
    artifacts = checked_for_upload(arguments)
    try:
        publish(artifacts, channel, dry_run=arguments.dry_run)
    except OSError as error:
        raise BuildError(f"{error}; mend that and publish again.") from None


if __name__ == "__main__":
    main()
