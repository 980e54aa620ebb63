"""workers.py, and the activity signatures that it lists."""

from collections.abc import Iterable

from twfgen import ir
from twfgen.emit.literals import call, dict_of, keywords, list_of, string
from twfgen.emit.output import OutputFile
from twfgen.emit.placement import Hosts, attributes_set_in, worker_deployment
from twfgen.emit.python.lines import header_of
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import Names, NameSupply, snake
from twfgen.emit.python.options import option_keywords
from twfgen.emit.python.search_attributes import search_attribute_key
from twfgen.emit.release_facts import ReleaseFacts

_CONSTANTS = ("ALL_ACTIVITIES", "CONFIGS", "DEPLOYMENTS", "ENDPOINTS", "NAMESPACES")


def signatures_module(names: Names, activities: list[ir.Signature]) -> OutputFile:
    module, headers = PythonModule(names), [header_of(names, e) for e in activities]
    summary = ["The activities as designed. A worker holds their code to this."]
    return module.file(summary, module.render("signatures.py.j2", activities=headers))


def workers_module(names: Names, hosts: Hosts, releases: ReleaseFacts) -> OutputFile:
    space, every_worker = NameSupply(), names.system.workers
    variables = {
        each: space.claim(f"{snake(each.name).removesuffix('_worker')}_worker")
        for each in every_worker
        if each.is_in_python
    }
    module = PythonModule(names, taken={*variables.values(), *_CONSTANTS})
    activities = {each.name for worker in every_worker for each in worker.activities}
    lacking = {w for w in variables if activities != {e.name for e in w.activities}}
    body = module.render(
        "workers.py.j2",
        converter=module.data_converter(),
        all_activities=list_of(map(string, sorted(activities))) if lacking else "",
        configs=_configs(module),
        workers=[
            {
                "variable": name,
                "keywords": _keywords(module, hosts, releases, w, w in lacking),
            }
            for w, name in variables.items()
        ],
        by_name=dict_of({string(each.name): variables[each] for each in variables}),
        namespaces=list_of(map(string, hosts.namespaces)),
        endpoints=list_of(_endpoint(module, each) for each in names.system.endpoints),
    )
    summary = [
        "The design's workers. Production and tests both build them from here.",
        "",
        "`DEPLOYMENTS[name].worker(client, [Activities()])` gives the SDK's Worker.",
    ]
    return module.file(summary, body)


def _keywords(
    module: PythonModule,
    hosts: Hosts,
    releases: ReleaseFacts,
    worker: ir.WorkerDef,
    lacks_activities: bool,
) -> list[str]:
    names, scopes = module.names, hosts.workflow_scopes(worker)
    workflows, taken_over = [], []
    for each in (each for each in worker.workflows if not each.is_external):
        home = names.workflow_module(each)
        workflows.append(module.unique(home, names.class_of(each)))
        if names.settings.templates or names.settings.is_taken_over(names.path(home)):
            taken_over.append(workflows[-1])
    for origin in releases.kept_workflows.get(worker.name, ()):
        workflows.append(module.imported(origin, str(origin.name)))
    if worker.name in releases.detaching or any(
        each.is_detached and each.callee.kind == "workflow"
        for each in ir.find(ir.Invocation, *scopes)
    ):
        workflows.append(module.use("DetachRelay"))
    activities = (
        f"{module.submodule(each.package, '_signatures')}.Activities.{names.of(each)}"
        for each in worker.activities
        if not each.is_external
    )
    services = (
        module.unique(names.module(each.package, "services"), names.handler_class(each))
        for each in worker.services
    )
    versioned = worker_deployment(names.settings.package, worker)
    options = option_keywords(worker.options, "worker")
    unreleased = (
        each.name
        for each in worker.workflows
        if not (each.is_external or each.key in releases.released)
    )
    is_customised = names.settings.templates or names.settings.take_over
    given = {
        "name": string(worker.name),
        "namespace": worker.namespace and string(worker.namespace),
        "task_queue": string(worker.task_queue),
        "workflows": list_of(workflows),
        "activities": list_of(activities),
        "all_activities": "ALL_ACTIVITIES" if lacks_activities else None,
        "services": list_of(services),
        "helpers": _helpers(module, scopes + hosts.operation_scopes(worker)),
        "options": dict_of({string(key): value for key, value in options.items()}),
        "worker_deployment": versioned and string(versioned),
        "unreleased": list_of(map(string, unreleased)),
        "taken_over": list_of(taken_over),
        "is_customised": "True" if is_customised else None,
        "external_workflows": _external(worker.workflows),
        "external_activities": _external(worker.activities),
        "configs": "CONFIGS" if workflows and names.system.configs else None,
        "search_attributes": (
            _search_attributes(module, hosts, worker) if workflows else None
        ),
    }
    return keywords(
        {key: each for key, each in given.items() if each not in ("[]", "{}")}
    )


def _external(hosted: Iterable[ir.Signature]) -> str:
    return list_of(string(each.name) for each in hosted if each.is_external)


def _configs(module: PythonModule) -> str:
    configs = {
        string(each.name): call(
            module.use("Config"),
            module.names.annotation(each.type),
            *map(module.spelled, filter(None, [each.value])),
        )
        for each in module.names.system.configs
    }
    return dict_of(configs) if configs else ""


def _search_attributes(module: PythonModule, hosts: Hosts, worker: ir.WorkerDef) -> str:
    """Those that its workflows set, and those that only released versions still do."""
    system = module.names.system
    every = (scope for each in system.workflows for scope in ir.scopes_of(each))
    others = attributes_set_in(every) - attributes_set_in(hosts.workflow_scopes(worker))
    return list_of(
        search_attribute_key(module.use("SearchAttributeKey"), name, type_)
        for name, type_ in system.search_attributes.items()
        if name not in others
    )


def _helpers(module: PythonModule, scopes: list[ir.Scope]) -> str:
    """By module, how many arguments each helper that the scopes call is given."""
    names = module.names
    helpers = {each.helper for each in ir.find(ir.CallHelper, *scopes)}
    by_module: dict[str, dict[str, int]] = {}
    for each in sorted(
        helpers, key=lambda e: (names.module(e.package, "helpers"), names.of(e))
    ):
        counts = by_module.setdefault(module.submodule(each.package, "helpers"), {})
        counts[string(names.of(each))] = len(each.parameters)
    return dict_of({name: dict_of(counts) for name, counts in by_module.items()})


def _endpoint(module: PythonModule, endpoint: ir.EndpointDef) -> str:
    given = {
        "namespace": string(endpoint.namespace),
        "task_queue": string(endpoint.task_queue),
    }
    if endpoint.allowed_callers is not None:
        given["allowed_callers"] = list_of(map(string, endpoint.allowed_callers))
    return call(module.use("Endpoint"), string(endpoint.name), *keywords(given))
