"""Designs and OpenAPI documents of a given size."""

import json
from typing import Any

_WORKFLOW = """\
workflow Fulfil{n}(order: Order{n}) -> (Receipt{n}):
    signal Approve(by: string):
        approver = by

    query Stage() -> (string):
        return stage

    approver = ""
    stage = "pricing"
    activity Price{n}(order.sku, order.quantity) -> quote
    # Large orders need someone's approval.
    if (quote.total > 1000):
        stage = "waiting"
        await one:
            signal Approve:
                stage = "approved"
            timer(2d):
                close fail("nobody approved the order")
    activity Charge{n}(order.account, quote.total) -> payment
    activity Ship{n}(order.sku) -> parcel
    close complete(Receipt{n}{{paymentId: payment.id, parcel, approver}})

activity Price{n}(sku: string, quantity: int) -> (Quote{n}):
    return price(sku, quantity)

activity Charge{n}(account: string, amount: int) -> (Payment{n}):
    return charge(account, amount)

activity Ship{n}(sku: string) -> (string):
    return ship(sku)

"""
_STEP = "activity Step(total: int) -> (int):\n    return step(total)\n"


def _deployed(definitions: str, workflows: list[str], activities: list[str]) -> str:
    listed = [f"workflow {w}" for w in workflows] + [
        f"activity {a}" for a in activities
    ]
    return (
        f"{definitions}\nworker main:\n"
        + "".join(f"    {line}\n" for line in listed)
        + "\nnamespace default:\n    worker main\n"
        + '        options:\n            task_queue: "main"\n'
    )


def workflows(count: int) -> str:
    """Each has a signal, a query, a race, three activities and four records."""
    numbers = range(count)
    return _deployed(
        "".join(_WORKFLOW.format(n=n) for n in numbers),
        [f"Fulfil{n}" for n in numbers],
        [f"{verb}{n}" for n in numbers for verb in ("Price", "Charge", "Ship")],
    )


def _one_workflow(signature: str, body: str) -> str:
    text = f"workflow Long({signature}) -> (int):\n{body}    close complete(total)\n\n"
    return _deployed(text + _STEP, ["Long"], ["Step"])


def statements(count: int) -> str:
    pair = "    activity Step(total) -> part{n}\n    total = total + part{n}\n"
    body = "".join(pair.format(n=n) for n in range(count // 2))
    return _one_workflow("total: int", body)


def cases(count: int) -> str:
    case = "        case {n}:\n            activity Step(total + {n}) -> total\n"
    body = "".join(case.format(n=n) for n in range(count))
    return _one_workflow("kind: int, total: int", f"    switch (kind):\n{body}")


def records(count: int) -> str:
    """Each holds the one at half its number, so they nest a few deep."""
    record = (
        "record Part{n}:\n    id: uuid\n    size: int = {n}\n    inner: Part{half}?\n\n"
    )
    declared = "".join(record.format(n=n, half=n // 2) for n in range(count))
    body = "    activity Step(part.size) -> total\n"
    return declared + _one_workflow(f"part: Part{count - 1}", body)


def openapi(endpoints: int, models: int) -> str:
    def reference(n: int) -> dict[str, str]:
        return {"$ref": f"#/components/schemas/Order{n % models}"}

    def body(n: int) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": reference(n)}}}

    def model(n: int) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "accountId": {"type": "string"},
            "quantity": {"type": "integer"},
            "total": {"type": "number"},
            "approved": {"type": "boolean"},
            "tags": {"type": "array", "items": {"type": "string"}},
        }
        if n % 2:
            fields["previous"] = reference(n - 1)
        return {"type": "object", "required": ["accountId"], "properties": fields}

    def operation(n: int) -> dict[str, Any]:
        responses = {"200": {"description": "Done", **body(n + 1)}}
        return {
            "operationId": f"fulfil{n}",
            "requestBody": body(n),
            "responses": responses,
        }

    return json.dumps(
        {
            "openapi": "3.0.3",
            "info": {"title": "Shop", "version": "1"},
            "paths": {f"/orders{n}": {"post": operation(n)} for n in range(endpoints)},
            "components": {"schemas": {f"Order{n}": model(n) for n in range(models)}},
        }
    )
