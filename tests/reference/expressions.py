"""Random expressions for the random designs."""

import re

_FIELDS = {"int": "size", "string": "label", "[]int": "tags"}

# `<type>` is a variable or field of that type, or a constant where there is none.
# `<$type>` must be a variable. A form is only used if its variables exist.
_FORMS = {
    "int": [
        *("<int> + <int>", "<int> * 2", "<int> + 1", "max(<int>, <int>)"),
        *("len(<[]int>)", "sum(<[]int>)", "<int> % 7"),
    ],
    "string": [
        *('"n={<$int>}"', '"{<$string>}/{<$int>}"', '"{<$Item>.label}!"'),
        *('"owes {<$decimal>}"', '"{{<$int>}} {<$int>}"', '"#" + <int>'),
    ],
    "decimal": [
        *("<$decimal> + <int> * 0.05", "<$decimal> * 1.1", "<$decimal> - 0.10"),
        *("<$decimal> + <$decimal>", "<$decimal> + <$Item>.price"),
    ],
    "[]int": ["<[]int> + [<int>]", "append(<[]int>, <int>)", "[<int>, <int>]"],
    "Item": [
        "Item{size: <int>, label: <string>, tags: <[]int>}",
        "<$[]Item>[0]",
    ],
    "[]Item": ["[<Item>, <Item>]", "<$[]Item> + [<Item>]"],
    "bool": [
        *("<int> % 2 == 0", "<int> > <int>", "<int> < 40", "len(<[]int>) > 1"),
        *("<$decimal> > 10.5", "<$Item>.price > 10", "<int> in <[]int>"),
        *("<int> > 9 and <int> < 70", "not (<int> > 50)"),
    ],
}
_CHANGES = {
    "int": ["@ += <int>", "@ = @ + <int>", "@++"],
    "string": ['@ = @ + "." + <int>'],
    "decimal": ["@ += <int> * 0.05", "@ = @ * 1.5"],
    "[]int": [
        "@.append(<int>)",
        "@ = @ + [<int>]",
        "@ = append(@, <int>)",
        "@ += <int>",
    ],
    "Item": [
        *("@.size = <int>", "@.size += 1", "@.label = <string>", "@.tags = <[]int>"),
        *("@.tags.append(<int>)", "@.tags = @.tags + [<int>]"),
    ],
    "[]Item": ["@.append(<Item>)", "@ = @ + [<Item>]", "@[0].size = <int>"],
}
_CONSTANTS = {
    "int": ["1", "2", "30"],
    "string": ['"red"', '"blue"'],
    "[]int": ["[4, 5]", "[6, 7, 8]"],
    "Item": ['Item{size: 3, label: "new", tags: [9]}'],
    "[]Item": ['[Item{size: 4, label: "one", tags: [8]}]'],
}
_SLOT = re.compile(r"<(\$?)([\[\]\w]+)>")


class Expressions:
    def __init__(self, random, scope):
        self.random, self.scope = random, scope

    def variables(self, kind):
        return [name for name, each in self.scope().items() if each == kind]

    def simple(self, kind):
        known = self.variables(kind) * 3
        if kind in _FIELDS:
            known += [f"{name}.{_FIELDS[kind]}" for name in self.variables("Item")]
        return self.random.choice(known or _CONSTANTS[kind])

    def value(self, kind):
        forms = [form for form in _FORMS[kind] if self._is_possible(form)]
        if kind != "bool" and (not forms or self.random.random() < 0.55):
            return self.simple(kind)
        return self._filled(self.random.choice(forms))

    def change(self, name, kind):
        """A statement that changes a variable, or a part of it."""
        return self._filled(self.random.choice(_CHANGES[kind])).replace("@", name)

    def _is_possible(self, form):
        return all(self.variables(kind) for must, kind in _SLOT.findall(form) if must)

    def _filled(self, form):
        def fill(slot):
            must, kind = slot.groups()
            return (
                self.random.choice(self.variables(kind)) if must else self.simple(kind)
            )

        return _SLOT.sub(fill, form)
