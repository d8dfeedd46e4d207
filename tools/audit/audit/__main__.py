"""Audits the releases side by side. `tools/audit/run` starts this in a network namespace of its own."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from audit.network import enable_loopback
from audit.options import parse_options
from audit.provider import ProviderError
from audit.report import audit
from audit.rows import read_rows

# A provider takes up to 2 GB.
_MAX_PROVIDERS = 3


def main() -> int:
    options = parse_options()
    has_failed = False
    try:
        enable_loopback()
        rows = read_rows(options.rows)
        # gRPC does not survive a fork.
        with ProcessPoolExecutor(_MAX_PROVIDERS, get_context("spawn")) as pool:
            for report in pool.map(partial(audit, options, rows), options.releases):
                print(*report.lines, sep="\n", flush=True)
                has_failed |= report.has_failed
    except (OSError, ProviderError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 1 if has_failed else 0


if __name__ == "__main__":
    sys.exit(main())
