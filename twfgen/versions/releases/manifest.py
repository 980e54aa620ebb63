"""What is stored of a release."""

from typing import NamedTuple

from twfgen.settings import Settings
from twfgen.versions.diff.description import Description
from twfgen.versions.releases.digests import CodeDigests

FROZEN_FOLDER = "releases"


class WorkflowClass(NamedTuple):
    module: str
    """Within the package: where workers import it from."""
    name: str
    handlers: dict[str, str]
    """The method for each section."""


class FrozenCode(NamedTuple):
    module: str
    """The workflow's, within the folder of frozen modules."""
    modules: set[str]
    """That one, and all that it imports."""
    helpers: dict[str, dict[str, int]]
    """For each of the user's modules of helpers, the arguments that each one gets."""


class FrozenWorkflow(NamedTuple):
    """A workflow that Python implements, as a release has it."""

    version: int
    marker: str
    python: WorkflowClass
    children: dict[str, str]
    """The marker of the version that it starts of each child."""
    code: FrozenCode
    digests: CodeDigests
    is_unmarked: bool = False
    """Whether runs of it were deployed that record no marker."""


class ActivityMethod(NamedTuple):
    """As twfgen wrote it."""

    name: str
    text: str


class Release(NamedTuple):
    """Its tables are by the keys of its description."""

    number: int
    durations: str
    workflows: dict[str, FrozenWorkflow]
    methods: dict[str, ActivityMethod]
    helper_names: dict[str, str]
    """The function of each helper, by `compiled.helper_keys`."""
    description: Description
    design: dict[str, str]
    """Its files, for whoever wants to amend it. No design is compared with them."""

    @property
    def modules(self) -> set[str]:
        return {name for each in self.workflows.values() for name in each.code.modules}


def module_path(settings: Settings, module: str) -> str:
    """`module` is a dotted name within the project's package."""
    return f"{settings.package_dir}/{module.replace('.', '/')}.py"
