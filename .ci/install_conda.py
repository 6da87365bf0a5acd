"""Install conda from conda-forge into a folder, with nothing but pip's py-rattler."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(prefix: str) -> None:
    records = await solve(
        ["conda-forge"], ["conda>=24.7.1"], virtual_packages=VirtualPackage.detect()
    )
    await install(records, prefix, show_progress=False)


asyncio.run(main(sys.argv[1]))
