"""A finding of `twfgen verify` as a test, which is the user's from then on."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any, assert_never

from twfgen.emit import literals
from twfgen.emit.output import OutputFile, Ownership
from twfgen.emit.python.bodies.members import Members
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import Names, NameSupply, snake
from twfgen.emit.tests.modules import module_of_tests, workflow_class
from twfgen.emit.tests.values import ValueWriter, scalar, text_of
from twfgen.hashing import digest
from twfgen.scenarios.interpreter.script import ScriptStep
from twfgen.scenarios.verify import stories
from twfgen.scenarios.verify.findings import Finding

_PROMISES = {
    "INVARIANT_BROKEN": "keeps_its_invariant",
    "LOST_UPDATE": "loses_no_update",
    "DEADLOCK": "can_move_on",
    "RUN_FAULT": "meets_no_fault",
    "UNANSWERED_UPDATE": "answers_its_updates",
}
_DIGITS_IN_A_NAME = 6


def finding_file(
    names: Names, finding: Finding, imports_fixture: bool
) -> tuple[str, OutputFile]:
    """Its path depends on its steps alone, so the same finding is never written twice.

    `imports_fixture` is for a project whose conftest.py does not offer `temporal`.
    """
    module = module_of_tests(names)
    story, diagnostic = finding.story, finding.diagnostic
    lines = list(_StoryWriter(module, story).lines())
    title = f"{names.of(story.cast[0].workflow.signature)}_{_PROMISES[diagnostic.code]}"
    body = module.render(
        "tests/finding.py.j2", title=title, lines=lines, imports_fixture=imports_fixture
    )
    summary = [
        f"{diagnostic.code}: {diagnostic.message}.",
        "",
        *(f"{number}. {each.text}" for number, each in enumerate(finding.trace, 1)),
        "",
        "`twfgen verify` found this. The test fails for as long as the fault stands.",
        "It is yours: twfgen never changes or removes it.",
    ]
    mark = digest("\n".join(lines))[:_DIGITS_IN_A_NAME]
    path = f"{names.settings.tests_dir}/test_{title}_{mark}.py"
    return path, module.file(summary, body, Ownership.ONCE)


class _StoryWriter:
    def __init__(self, module: PythonModule, story: stories.Story) -> None:
        self._module, self._story, self._names = module, story, module.names
        self._classes = [
            workflow_class(module, e.workflow.signature) for e in story.cast
        ]
        self._space = NameSupply(["story", "temporal", "datetime", *module.origins])
        self._actors: dict[int, str] = {}
        self._values = ValueWriter(module.names.settings)

    def lines(self) -> Iterator[str]:
        story, verdict = self._story, self._story.verdict
        known = self._options({"known": list(story.known)} if story.known else {})
        yield "story = " + literals.call(
            "temporal.story", *dict.fromkeys(self._classes), *known
        )
        stall = verdict.stall if isinstance(verdict, stories.MovesOn) else None
        for act in story.acts[:stall]:
            yield from self._act(act)
        if isinstance(verdict, stories.MovesOn):
            yield from self._stall(verdict)
        yield from self._verdict(verdict)

    def _stall(self, verdict: stories.MovesOn) -> Iterator[str]:
        def busy(role: int) -> Iterator[str]:
            if names := verdict.busy_with[role]:
                yield self._call(f"{self._actors[role]}.keeps_busy_with", names)

        for role in list(self._actors):
            yield from busy(role)
        yield "story.stall()"
        for act in self._story.acts[verdict.stall :]:
            is_new = act.role not in self._actors
            yield from self._act(act)
            yield from busy(act.role) if is_new else ()

    def _verdict(self, verdict: stories.Verdict) -> Iterator[str]:
        match verdict:
            case stories.InvariantsHold():
                yield "story.assert_invariants_hold()"
            case stories.NotOverwritten(role=role, var=var, value=value):
                state = Members(self._names, self._story.cast[role].workflow).state
                attribute = literals.string(state[var])
                # Only a duration that travels is ever a number.
                stale = (
                    scalar(value) if type(value) is timedelta else self._value(value)
                )
                yield literals.call(
                    "story.assert_not_overwritten", self._actors[role], attribute, stale
                )
            case stories.MovesOn():
                stuck = (self._actors[each] for each in verdict.stuck)
                yield literals.call("story.assert_moves_on", *stuck)
            case stories.NoFault(after=after):
                options = {"after": list(after)} if after else {}
                yield self._call("story.assert_no_fault", [], options)
            case stories.UpdatesAnswered():
                yield "story.assert_updates_answered()"
            case _:
                assert_never(verdict)

    def _introduce(self, role: int) -> Iterator[str]:
        cast = self._story.cast
        workflow, parent = cast[role]
        name = self._actors[role] = self._space.claim(snake(workflow.signature.name))
        if parent is None:
            yield f"{name} = story.root"
        else:
            older = self._older(cast[:role].count(cast[role]))
            given = self._actors[parent], self._classes[role], *self._options(older)
            yield f"{name} = {literals.call('story.child', *given)}"

    def _act(self, act: stories.Act) -> Iterator[str]:
        if act.role not in self._actors:
            yield from self._introduce(act.role)
        actor, step = self._actors[act.role], act.step
        yield from self._answers(actor, step)
        match act.kind:
            case "start":
                yield self._call(f"{actor}.start", step.values, step.options)
            case "receive" if step.kind == "start":
                options = {k: v for k, v in step.options.items() if k != "id"}
                yield self._call(f"{actor}.start", [], options)
            case "receive" | "cancel":
                yield f"{actor}.{act.kind}()"
            case "message":
                yield self._call(f"{actor}.{step.kind}", [step.name, *step.values])
            case "complete" | "fail" | "fire":
                yield self._ending(actor, act)
            case "pause":
                yield f"story.wait({literals.duration(act.pause)})"
            case _:
                assert_never(act.kind)

    def _ending(self, actor: str, act: stories.Act) -> str:
        step, request, older = act.step, act.step.subject, self._older(act.older)
        assert request is not None
        if act.kind == "fire":
            given = scalar(request.values[0]), *self._options(older)
            return f"{literals.call(f'{actor}.timer', *given)}.fire()"
        arguments = request.values or [None] * (request.kind == "operation")
        cue = self._call(f"{actor}.call", [request.name, *arguments], older)
        details = step.options.get("details")
        options = {} if details is None else {"details": details}
        return self._call(f"{cue}.{act.kind}", step.values, options)

    def _answers(self, actor: str, step: ScriptStep) -> Iterator[str]:
        if step.history:
            yield self._call(f"{actor}.set_history", [], step.history)
        for answer in step.answers:
            returns = self._options({"returns": answer.result})
            if helper := answer.helper:
                helpers = self._module.submodule(helper.package, "helpers")
                function = f"{helpers}.{self._names.of(helper)}"
                yield literals.call(f"{actor}.answer_helper", function, *returns)
            else:
                yield literals.call(f"{actor}.answer_random", *returns)

    @staticmethod
    def _older(count: int) -> dict[str, int]:
        return {"older": count} if count else {}

    def _call(
        self, function: str, values: Sequence[Any], options: Mapping[str, Any] = {}
    ) -> str:
        return literals.call(
            function, *map(self._value, values), *self._options(options)
        )

    def _options(self, options: Mapping[str, Any]) -> list[str]:
        return [f"{name}={self._value(value)}" for name, value in options.items()]

    def _value(self, value: Any) -> str:
        return text_of(self._values.pieces(value))
