# /// script
# dependencies = ["py-rattler==0.22.*"]
# ///
"""Installs pixi from conda-forge where ci/pixi looks for it. Not every runner has a conda."""

import asyncio
import os

from rattler import VirtualPackage, install, solve


async def main() -> None:
    machine = VirtualPackage.detect()
    records = await solve(["conda-forge"], ["pixi 0.69.*"], virtual_packages=machine)
    await install(records, ".tools/pixi", show_progress=False)


asyncio.run(main())
os._exit(0)  # rattler's threads can crash Python as it ends.
