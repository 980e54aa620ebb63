"""What analysis decides about variables and helpers, read from the `Program`."""

import textwrap

from twfgen.analysis.analyse import analyse
from twfgen.analysis.scopes.helper_places import places
from twfgen.diagnostics import Diagnostics
from twfgen.settings import Settings


def analysed(tmp_path, text):
    (tmp_path / "d.twf").write_text(textwrap.dedent(text))
    diagnostics = Diagnostics()
    program = analyse([tmp_path / "d.twf"], Settings(), diagnostics)
    assert not diagnostics.has_errors, diagnostics.in_order()
    return program


def test_state_that_a_helper_is_given_in_the_opening_starts_empty(tmp_path):
    design = """
        workflow W():
            state:
                early = 1
                first = owner
                late = 0
            close complete(early, first, late)
        """
    (lifecycle,) = analysed(tmp_path, design).lifecycles.values()
    empty = [each.name for each in lifecycle.state if each.read_unassigned]
    assert empty == ["first", "late"]


def test_a_read_after_a_block_sees_what_a_pass_and_a_branch_assigned(tmp_path):
    design = """
        workflow W(sizes: []int):
            box = Box{size: 0}
            await all:
                box = Box{size: 1}
                for (size in sizes):
                    box = Box{size: size}
            close complete(box)
        """
    variables = analysed(tmp_path, design).variables
    boxes = {v for e, v in variables.items() if e.name == "box" and e.at.line > 4}
    assert len(boxes) == 1


def test_a_name_that_only_passes_may_have_set_is_new_to_a_later_fan_out(tmp_path):
    design = """
        workflow W(sizes: []int):
            await all:
                for (size in sizes):
                    if (size > 0):
                        twice = size
            await all:
                for (size in sizes):
                    twice = size * 2
            close complete(twice)
        """
    fan_outs = analysed(tmp_path, design).fan_outs.items()
    lists = [(loop.at.line, e.all.name) for loop, pairs in fan_outs for e in pairs]
    assert lists == [(8, "twice")]


def test_a_branch_sees_what_another_binds_in_an_endless_loop(tmp_path):
    design = """
        workflow W():
            await all:
                if (true):
                    for:
                        activity Poll() -> status
                if (true):
                    await timer(1h)
                    close complete(status)

        activity Poll() -> (string):
            return poll()
        """
    variables = analysed(tmp_path, design).variables
    assert len({v for e, v in variables.items() if e.name == "status"}) == 1


def test_an_owner_is_known_by_its_words_alone(tmp_path):
    def shape(name, line):
        program = analysed(tmp_path, f"workflow {name}(n: int):\n    {line}\n")
        (place,) = places(program, program.holes).values()
        return place.owner_shape

    first = shape("Large", "close complete(limit - n)")
    assert shape("Grand", "close complete( limit-n )  # As before.") == first
    assert shape("Large", "close complete(limit + n)") != first
