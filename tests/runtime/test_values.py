"""Expressions, records and control flow, by running what they compile to."""

import pytest


async def test_arithmetic_text_and_built_ins(constructs):
    async with constructs.serving() as live:
        sheet = await live.run("Figures", 3, "0.10", 0.05)
    assert sheet == {
        **{"total": "0.50", "steps": 1, "mixed": -8, "half": 1.5, "rest": 1},
        **{"low": 3, "high": 4, "all": 14, "gap": 2, "last": 8},
        **{"text": "n3true", "has": True},
    }


async def test_times_and_durations(constructs):
    async with constructs.serving() as live:
        plan = await live.run("Schedule", "2030-01-01T08:00:00Z", 900)
    assert plan == {
        "closes": "2030-01-01T10:00:00Z",
        "length": "PT2H",
        "slots": 8.0,
        "long": True,
    }


async def test_what_python_would_raise_fails_the_run_by_name(constructs):
    async with constructs.serving() as live:
        assert await live.run("Divide", 1, 4, [0, 2]) == 0.5
        assert "bottom" in (await live.failure("Divide", 0, 0, [1])).message
        assert "picks" in (await live.failure("Divide", 5, 1, [1])).message


async def test_input_that_does_not_fit_fails_the_run(constructs):
    async with constructs.serving() as live:
        assert "top is null" in (await live.failure("Divide", None, 1, [])).message
        assert "bottom is null" in (await live.failure("Divide", 1)).message
        assert "3 argument" in (await live.failure("Divide", 0, 1, [1], 2)).message
        assert "top has the wrong" in (await live.failure("Divide", "x", 1, [])).message
        assert "handled" in (await live.failure("Inbox", "desk")).message
        # Some SDKs send a null for no arguments, and leave out a false.
        assert await live.run("Grade", 60, None, None) == "pass"


async def test_maps(constructs):
    async with constructs.serving() as live:
        assert await live.run("Tally", ["a", "b", "a"]) == {"a": 20, "b": 10}


async def test_only_a_loop_variable_shares_its_value(constructs):
    old, new = {"weight": 1, "lid": "red"}, {"weight": 2, "lid": "red"}
    async with constructs.serving() as live:
        before, after, seen = await live.run("Restock", {"tins": [old]})
    assert (before, after, seen) == ({"tins": [old]}, {"tins": [new]}, [old])


async def test_branches(constructs):
    async with constructs.serving() as live:
        assert await live.run("Grade", 90, False) == "distinction"
        assert await live.run("Grade", 89, False) == "pass"
        assert await live.run("Grade", 10, True) == "late pass"
        assert (await live.failure("Grade", 49, False)).message == "not this time"


async def test_an_unassigned_variable_holds_its_empty_value(constructs):
    async with constructs.serving() as live:
        blank = await live.run("Blanks", False)
        assert blank == {"count": 0, "label": "", "tags": [], "noNote": True}
        assert (await live.run("Blanks", True))["owner"] == {"name": "desk"}


async def test_one_name_may_hold_two_types(constructs):
    answers = {"Weigh": {"grams": 5}, "Label": {"text": "net "}}
    async with constructs.serving(answers) as live:
        assert await live.run("Reuse") == "net 5"


async def test_a_record_goes_by_shape_and_keeps_what_it_holds(constructs):
    parcel = {"fee": 2, "seal": "+/8=", "code": "c1", "extra": [{"deep": 1.5}]}
    async with constructs.serving({"Ship": {}}) as live:
        assert await live.run("Forward", parcel) == {"detail": 3}
        assert live.calls == [("Ship", parcel, None), ("Stamp", b"\xfb\xff")]


async def test_a_field_that_is_only_tested_takes_any_value(constructs):
    async with constructs.serving({"Ship": {"Problem": "crushed"}}) as live:
        assert await live.run("Forward", {}) == {"detail": "crushed"}


@pytest.mark.parametrize(
    ("slip", "blamed"),
    [({}, "parcel.fee"), (None, "result of Ship"), ([1], "result of Ship")],
)
async def test_a_missing_or_wrong_value_is_named(constructs, slip, blamed):
    async with constructs.serving({"Ship": slip}) as live:
        failure = await live.failure("Forward", {"seal": ""})
    assert blamed in failure.message
    assert failure.non_retryable


async def test_values_of_no_known_type(constructs):
    async with constructs.serving() as live:
        assert await live.run("Lookup", {"kind": "list"}) == 1
        assert await live.run("Lookup", {"inner": "four"}) == 4
        assert "no length" in (await live.failure("Lookup", {"inner": 4})).message


async def test_a_computable_activity_is_translated_and_others_are_stubs(constructs):
    activities = constructs.module("activities").Activities()
    assert await activities.triangle(4) == 10
    with pytest.raises(Exception, match="Weigh is not implemented") as raised:
        await activities.weigh()
    assert raised.value.non_retryable


async def test_durations_as_go_writes_them(project):
    project.root.mkdir()
    settings = '[tool.twfgen]\ndurations = "nanoseconds"\n'
    (project.root / "pyproject.toml").write_text(settings)
    project.scaffold("""
        workflow Soak(bath: Bath, extra: duration) -> (Bath, duration):
            await timer(bath.time)
            close complete(bath, bath.time + extra)
        """)
    converter = project.module("_twf.nanoseconds").nanosecond_data_converter
    async with project.serving(data_converter=converter) as live:
        result = await live.run("Soak", {"time": 2 * 10**9}, 10**6)
        (timer,) = await live.events(live.handles[0], "timer_started")
    assert result == [{"time": 2 * 10**9}, 2_001_000_000]
    assert timer.start_to_fire_timeout.seconds == 2


async def test_a_check_for_null_is_not_trusted_past_a_wait(project):
    project.scaffold("""
        workflow Watch(post: Post) -> (int):
            signal Relieve():
                post = null
            if (post == null):
                close complete(0)
            post.hours = post.hours + 1
            await signal Relieve
            close complete(post.hours)
        """)
    project.assert_tidy()
    async with project.serving() as live:
        handle = await live.start("Watch", {"hours": 1})
        await live.wait_for_event(handle, "workflow_task_completed")
        await handle.signal("Relieve")
        await live.wait_for_event(handle, "workflow_execution_failed")
        (failed,) = await live.events(handle, "workflow_execution_failed")
    assert "post is null" in failed.failure.message


async def test_membership_in_a_list_of_records(project):
    project.scaffold("""
        workflow Known(guests: []Guest, name: string) -> (bool):
            close complete(Guest{name} in guests)
        """)
    async with project.serving() as live:
        assert await live.run("Known", [{"name": "a"}], "a") is True
        assert await live.run("Known", [{"name": "a"}], "b") is False


async def test_adding_a_value_of_unknown_type_to_a_list_goes_by_what_it_is(project):
    design = """
        workflow Join(start: []any, more: any) -> ([]any):
            close complete(start + more)
        """
    project.scaffold(design)
    async with project.serving() as live:
        assert await live.run("Join", [1], [2, 3]) == [1, 2, 3]
        assert await live.run("Join", [1], 2) == [1, 2]
