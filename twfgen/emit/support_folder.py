"""Where in a project its support modules lie."""

SUPPORT = "_twf"
_IMPORTED_BY_USERS = ("_validators",)


def located(module: str) -> str:
    """`_calls` gives `_twf.calls`. A module that users read or import stays put."""
    is_support = module.startswith("_") and not module.startswith("__")
    if is_support and module not in _IMPORTED_BY_USERS:
        return f"{SUPPORT}.{module[1:]}"
    return module
