"""The intermediate representation: all that the later stages know of a design."""

# ruff: noqa: F403
from twfgen.ir.definitions import *
from twfgen.ir.effects import *
from twfgen.ir.expressions import *
from twfgen.ir.gathering import *
from twfgen.ir.statements import *
from twfgen.language.comments import Comments as Comments
from twfgen.language.endpoints import EndpointDef as EndpointDef
from twfgen.language.types import TypeDef as TypeDef
from twfgen.node import *
