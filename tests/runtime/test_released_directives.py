"""Validators, config and local activities, in a run whose version has been frozen."""

from released import at_rest, on, release
from temporalio.client import WorkflowUpdateFailedError

DESIGN = """
config unit: string = "kg"

const MOST = {most}

record Load:
    weight: int
{more}
workflow Scale() -> (string):
    signal Next():
        pass
    update Put(load: Load) -> (int):
        if (load.weight > MOST):
            raise TooHeavy
        return {result}
    await signal Next
    # twfgen: local
    activity Print(unit) -> text
    close complete(text)

activity Print(unit: string) -> (string):
    do it
"""


async def answer(handle, load):
    try:
        return await handle.execute_update("Put", load)
    except WorkflowUpdateFailedError as error:
        return error.cause.type


async def test_a_run_keeps_the_validator_and_config_of_its_version(project, address):
    release(project, DESIGN.format(most=10, more="", result="load.weight"))
    first = {"twfgen-config": ["lb"]}
    async with project.serving(first, **on(address, project)) as live:
        old = await at_rest(await live.start("Scale"))
    tare = "    tare: int = 1\n"
    project.scaffold(
        DESIGN.format(most=20, more=tare, result="load.weight - load.tare")
    )
    second = {"twfgen-config": ["st"], "Print": lambda unit: unit}
    async with project.serving(second, **on(address, project)) as live:
        old = live.client.get_workflow_handle(old.id)
        new = await live.start("Scale")
        loads = [{"weight": 15}, {"weight": 5}, None]
        for handle, answers, accepted, unit in [
            (old, ["TooHeavy", 5, "MissingValue"], 1, "lb"),
            (new, [14, 4, "MissingValue"], 2, "st"),
        ]:
            assert [await answer(handle, each) for each in loads] == answers
            events = await live.events(handle, "workflow_execution_update_accepted")
            assert len(events) == accepted
            await handle.signal("Next")
            assert await handle.result() == unit
    project.assert_tidy()
