"""What scenarios may take for granted about the world that they run in."""

import re
from datetime import UTC, datetime, timedelta

START = datetime(2030, 1, 1, tzinfo=UTC)
"""`now()` when a run starts. Only a timer that fires moves it."""

INSTANT = timedelta(milliseconds=1)
"""A timer no longer than this fires by itself."""

MOST_ATTEMPTS = 25
"""Where a retry policy without a limit gives up."""

OPAQUE = "sample"
"""The one key of a made-up value that the design never looks into."""

BUILD_ID = "scenarios"
"""That of every worker. The SDK's own choice takes reading each loaded module again."""

_PARAMETER = re.compile(r"\{([^\W\d]\w*)\}")


def sample_parameters(*templates: str) -> dict[str, str]:
    """Each `{param}` of a worker stands for its own name, unless a call picks it."""
    return {name: name for text in templates for name in _PARAMETER.findall(text)}


def spelled(template: str, parameters: dict[str, str] | None = None) -> str:
    return _PARAMETER.sub(
        lambda hole: (parameters or {}).get(hole[1], hole[1]), template
    )


def parameters_of(queue: str, template: str) -> dict[str, str] | None:
    """The values that make a worker's queue this one, if there are any."""
    parts = _PARAMETER.split(template)
    found = re.fullmatch("(.+)".join(map(re.escape, parts[::2])), queue, re.DOTALL)
    if not found:
        return None
    parameters = dict(zip(parts[1::2], found.groups(), strict=True))
    return parameters if spelled(template, parameters) == queue else None
