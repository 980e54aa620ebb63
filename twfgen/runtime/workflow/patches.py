"""A patch whose old branch is gone."""

from temporalio import workflow


def deprecated_patch(patch_id: str) -> bool:
    """Always true, so that it can stand where `patched` stood."""
    workflow.deprecate_patch(patch_id)
    return True
