"""Connections, set up from the environment and from app.py."""

import dataclasses
import ipaddress
import logging
import os
import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, Protocol
from urllib.parse import urlsplit

from temporalio.client import Client, Interceptor
from temporalio.converter import DataConverter, PayloadCodec
from temporalio.envconfig import ClientConfig, ClientConnectConfig
from temporalio.runtime import (
    LogForwardingConfig,
    LoggingConfig,
    PrometheusConfig,
    Runtime,
    TelemetryConfig,
)

from .deploying import PACKAGE
from .implementations import CannotStart

LOCAL_ADDRESS = "127.0.0.1:7233"
TRACING_VARIABLE = "TRACING_EXPORTER"
EXPORTERS = {
    "otlp": "opentelemetry.exporter.otlp.proto.http.trace_exporter:OTLPSpanExporter",
    "console": "opentelemetry.sdk.trace.export:ConsoleSpanExporter",
}
_SHORTEST_SECRET = 8
_NO_CA = (
    "Set TEMPORAL_TLS_SERVER_CA_CERT_PATH to the PEM file of the authority that "
    "signed it."
)
_CERTIFICATE_FAULTS = {
    "NotValidForName": "It is for another name: connect by that name, or set "
    "TEMPORAL_TLS_SERVER_NAME to it.",
    "Expired": "It has expired: renew it, or correct this machine's clock.",
    "NotValidYet": "It is not valid yet: check this machine's clock.",
    "CaUsedAsEndEntity": "It is an authority's own: give the server one that the "
    "authority has signed, and name the authority's in "
    "TEMPORAL_TLS_SERVER_CA_CERT_PATH.",
}


class ClientHooks(Protocol):
    """The part of app.py that every connection uses."""

    def payload_codec(self) -> PayloadCodec | None: ...

    def client_interceptors(self) -> Sequence[Interceptor]: ...


def server_config(profile: str | None = None) -> ClientConnectConfig:
    """The `TEMPORAL_*` variables over the profile; the local server by default."""
    try:
        config = ClientConfig.load_client_connect_config(profile)
    except Exception as error:
        # A parser's message goes on to quote the line, which may hold the API key.
        cause = str(error).partition("\n")[0]
        raise CannotStart(f"Temporal's settings cannot be read: {cause}") from None
    config.setdefault("target_host", LOCAL_ADDRESS)
    return config


def secrets_in(config: ClientConnectConfig) -> list[str]:
    headers = config.get("rpc_metadata", {}).values()
    tokens = [header.rpartition(" ")[2] for header in headers]
    key = config.get("api_key", "").strip()
    return [*filter(None, [key]), *(t for t in tokens if len(t) >= _SHORTEST_SECRET)]


def is_loopback(address: str) -> bool:
    """Decided from the text alone: a name that merely resolves to it does not count."""
    try:
        host = urlsplit(address if "//" in address else f"//{address}").hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def worker_runtime(address: str | None) -> Runtime:
    """Sends the SDK core's logs through `logging`; serves metrics at any `address`."""
    forwarding = LogForwardingConfig(logging.getLogger("temporalio.core"))
    telemetry = TelemetryConfig(
        logging=LoggingConfig(LoggingConfig.default.filter, forwarding),
        metrics=PrometheusConfig(address) if address else None,
    )
    try:
        return Runtime(telemetry=telemetry)
    except (ValueError, RuntimeError) as error:
        raise CannotStart(
            f"Metrics cannot be served at {address} ({error}). "
            "Give a free IP:PORT, such as 127.0.0.1:9464."
        ) from None


def _load(path: str) -> Any:
    """OpenTelemetry is optional, so it is imported by name."""
    module, _, name = path.partition(":")
    try:
        return getattr(import_module(module), name)
    except ImportError as error:
        raise CannotStart(
            f"Tracing needs the module {error.name}. Install opentelemetry-sdk and "
            "opentelemetry-exporter-otlp-proto-http."
        ) from None


@cache
def _tracing(exporter: str) -> Interceptor:
    """Spans go to app.py's tracer provider if it has set one, else to `exporter`."""
    if exporter not in EXPORTERS:
        raise CannotStart(f"{TRACING_VARIABLE} is one of: {', '.join(EXPORTERS)}.")
    current = _load("opentelemetry.trace:get_tracer_provider")()
    if isinstance(current, _load("opentelemetry.trace:ProxyTracerProvider")):
        service = os.environ.get("OTEL_SERVICE_NAME") or PACKAGE
        resource = _load("opentelemetry.sdk.resources:Resource")
        provider = _load("opentelemetry.sdk.trace:TracerProvider")(
            resource=resource.create({"service.name": service})
        )
        batches = _load("opentelemetry.sdk.trace.export:BatchSpanProcessor")
        provider.add_span_processor(batches(_load(EXPORTERS[exporter])()))
        _load("opentelemetry.trace:set_tracer_provider")(provider)
    # Without this, a run that an untraced client started would have no spans.
    interceptor: Interceptor = _load(
        "temporalio.contrib.opentelemetry:TracingInterceptor"
    )(always_create_workflow_spans=True)
    return interceptor


def _remedy(cause: str) -> str:
    """The SDK gives only the text of its TLS library's error."""
    if not re.search("InvalidCertificate|invalid peer certificate", cause):
        return "Set TEMPORAL_ADDRESS, or run `make dev` for a local server."
    known = (text for sign, text in _CERTIFICATE_FAULTS.items() if sign in cause)
    return f"The server's TLS certificate could not be verified. {next(known, _NO_CA)}"


async def open_client(
    app: ClientHooks,
    converter: DataConverter,
    config: ClientConnectConfig,
    runtime: Runtime | None = None,
    tracing: str | None = None,
) -> Client:
    tracing = tracing or os.environ.get(TRACING_VARIABLE)
    interceptors = [_tracing(tracing)] if tracing else []
    interceptors += app.client_interceptors()
    converter = dataclasses.replace(converter, payload_codec=app.payload_codec())
    try:
        return await Client.connect(
            **config,
            data_converter=converter,
            interceptors=interceptors,
            runtime=runtime,
        )
    except (RuntimeError, ValueError) as error:
        cause = str(error)
        for secret in secrets_in(config):
            cause = cause.replace(secret, "[secret]")
        raise CannotStart(
            f"No connection to Temporal at {config['target_host']}: {cause}\n"
            + _remedy(cause)
        ) from None


async def connect_client(
    app: ClientHooks,
    converter: DataConverter,
    namespace: str | None,
    designed: Sequence[str],
) -> Client:
    """To `namespace`, else the configured one, else the design's if it has just one."""
    config = server_config()
    if namespace := namespace or config.get("namespace"):
        config["namespace"] = namespace
    elif len(designed) == 1 and "{" not in designed[0]:
        config["namespace"] = designed[0]
    elif designed:
        raise CannotStart(f"Say which namespace to connect to: {', '.join(designed)}.")
    return await open_client(app, converter, config)
