"""The design's types. This file is yours: twfgen only adds what is missing.

A field may be absent, and one that is not declared here is still passed on.
`Any` stands where the design never looks inside; put your own type there.
"""

from __future__ import annotations

from library._twf.records import Record


class Request(Record):
    shelfmark: str | None = None
