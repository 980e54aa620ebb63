"""`constants.py`: a package's consts."""

from twfgen import ir
from twfgen.emit import literals
from twfgen.emit.output import OutputFile
from twfgen.emit.python.expressions import Speller
from twfgen.emit.python.lines import documentation
from twfgen.emit.python.module import PythonModule
from twfgen.emit.python.names import Names


def constants_module(names: Names, package: ir.PackageDef) -> OutputFile:
    spell = Speller(names, str)

    def named(value: ir.Named) -> str:
        """Another package's is spelled out, so that no two modules import each other."""
        if value.package != package.name:
            return spell(value.value)
        return names.constant_at_home(package.name, value.name)

    spell.named = named
    constants = names.constants[package.name].items()
    own = {names.constant_at_home(package.name, key): each for key, each in constants}
    lines: list[str] = []
    for name, each in own.items():
        assert each.value is not None
        lines += map(literals.comment, documentation(each.comments))
        kind = f"{names.use('Final')}[{names.annotation(each.type)}]"
        lines.append(f"{name}: {kind} = {spell(each.value)}")
    summary = ["The design's consts. Every run shares them, so never change one."]
    return PythonModule(names, dict.fromkeys(own)).file(summary, "\n".join(lines))
