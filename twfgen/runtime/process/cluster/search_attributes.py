"""Search attributes, which a namespace must know before a run can set them."""

import shlex
from collections.abc import Iterable
from typing import Any

from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.operatorservice.v1 import (
    AddSearchAttributesRequest,
    ListSearchAttributesRequest,
)
from temporalio.client import Client
from temporalio.common import SearchAttributeKey
from temporalio.service import RPCError

from ..implementations import CannotStart

Keys = Iterable[SearchAttributeKey[Any]]


def creation_command(namespace: str, key: SearchAttributeKey[Any]) -> str:
    kind = key.indexed_value_type.name.title().replace("_", "")
    flags = ["--namespace", namespace, "--name", key.name, "--type", kind]
    return f"temporal operator search-attribute create {shlex.join(flags)}"


async def create_search_attributes(client: Client, namespace: str, keys: Keys) -> None:
    kinds = {k.name: IndexedValueType.ValueType(k.indexed_value_type) for k in keys}
    if kinds:
        await client.operator_service.add_search_attributes(
            AddSearchAttributesRequest(namespace=namespace, search_attributes=kinds)
        )


async def require_search_attributes(client: Client, keys: Keys) -> None:
    """A run that sets one which its namespace lacks would retry that task for ever."""
    if not keys:
        return
    request = ListSearchAttributesRequest(namespace=client.namespace)
    try:
        listed = await client.operator_service.list_search_attributes(request)
    except RPCError:
        # Temporal Cloud, for one, does not tell its workers.
        return
    known = {**listed.system_attributes, **listed.custom_attributes}
    if wrong := [k for k in keys if known.get(k.name) != int(k.indexed_value_type)]:
        raise CannotStart(
            f"Namespace {client.namespace} lacks these search attributes, or has them "
            "with other types:\n"
            + "\n".join(creation_command(client.namespace, key) for key in wrong)
        )
