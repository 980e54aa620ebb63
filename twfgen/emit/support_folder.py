"""Where in a project its support modules lie."""

SUPPORT = "_twf"
_IMPORTED_BY_USERS = {"_validators": "_validators", "_idempotency": "idempotency"}


def located(module: str) -> str:
    """`_calls` gives `_twf.calls`. A module that users import stays at the top."""
    if module in _IMPORTED_BY_USERS:
        return _IMPORTED_BY_USERS[module]
    is_support = module.startswith("_") and not module.startswith("__")
    return f"{SUPPORT}.{module[1:]}" if is_support else module
