# SPDX-License-Identifier: GPL-2.0-only
"""For the tests of the judges."""
from program import BUILD


def liar(lie: str) -> list[str]:
    """A wrapper that answers a crash with one of the lies of liar.c."""
    return ["sh", "-c", f'LIE={lie} LD_PRELOAD="$LD_PRELOAD $0" exec "$@"', str(BUILD / "liar.so")]
