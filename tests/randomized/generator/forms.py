"""The shapes of expressions, by their type.

`<type>` is an operand of that type, and `<$type>` a variable. A form is only used if its
variables exist. Backticks hold a built-in and its arguments, to be spelled in any way.
In a change, `@` is the variable that changes.
"""

FIELDS = {
    "Item": {"int": "size", "string": "label", "[]int": "tags"},
    "Order": {
        "int": "count",
        "string": "sku",
        "decimal": "cost",
        "[]int": "codes",
        "int?": "spare",
        "Status": "status",
        "uuid": "id",
        "date": "placed",
    },
}
_UUID = '"6f1c1c1e-5d0a-4b0e-9c59-0d6a2f1b7a11"'
CONSTANTS = {
    "int": ["1", "2", "30", "0", "1_000"],
    "string": ['"red"', '"blue"', '""'],
    "decimal": ["0.5", "10.25"],
    "[]int": ["[4, 5]", "[6, 7, 8]"],
    "Item": ['Item{size: 3, label: "new", tags: [9]}'],
    "[]Item": ['[Item{size: 4, label: "one", tags: [8]}]'],
    "float": ["0.25", "1.5"],
    "bool": ["true", "false"],
    "duration": ["30s", "5m", "2h", "7d"],
    "map[string]int": ['{"red": 1, "blue": 2}'],
    "[]string": ['["red", "ash"]'],
    "int?": ["5", "null"],
    "Status": ["Status.paid", "Status.on_hold", '"open"'],
    "Order": [f'Order{{id: {_UUID}, placed: "2030-12-31", count: 6}}'],
    "uuid": [_UUID],
    "date": ['date("2030-01-31")'],
}

FORMS = {
    "int": [
        *("<int> + <int>", "<int> * 2", "<int> + 1", "`max <int>; <int>`"),
        *("len(<[]int>)", "sum(<[]int>)", "<int> % 7", "`min <int>; <int>`"),
        *("`abs <int> - 30`", "len(<string>)", "<[]int>.length", "-<int> // 4"),
        *("(<int> % 9) ** 2", "`int 2 ** (<int> % 4)`", "-2 ** 2 + <int>"),
        *("<int> if <int> > 20 else <int>", "<int> % 2 == 0 ? <int> : 3"),
        *("`round <int> / 2`", "`floor <int> / 4`", "`ceil -<int> / 4`"),
        *("`round <$decimal>`", "`floor <$decimal>`", "`int <$decimal> * 3`"),
        *('`int "{<$int>}"`', "round(`float <int>` / 8)", "`round <int>; -1`"),
        *("`indexOf <[]int>; <int>`", '`indexOf <string>; "e"`', "([1] + <[]int>)[-1]"),
        *("`index ([3] + <[]int> + [4]); 4`", "`max <[]int> + [0]`"),
        *("sum(n * n for n in <[]int> if n != <int>)", "len(`chunks <[]int>; 2`)"),
        *("`get <$map[string]int>; <string>; <int>`", "<$int?> ?? <int>"),
        *("sum(`values <$map[string]int>`)", "(<$int?> ?? 0) + 1"),
        *("<$int?> + 1 if <$int?> != null else <int>", "len(<$[]string>)"),
        *("<$Order>.parent?.count ?? <int>", "(<$date> - <date>) // 1d"),
        "len(<$Order>.parent?.codes ?? <[]int>)",
    ],
    "string": [
        *('"n={<$int>}"', '"{<$string>}/{<$int>}"', '"{<$Item>.label}!"'),
        *('"owes {<$decimal>}"', '"{{<$int>}} {<$int>}"', '"#" + <int>'),
        *('<string> + "-" + <string>', "`lower <string>`", "`upper <string>`"),
        *("`strip <string>`", '`strip <string>; "ra"`', "`str <int>`"),
        *('`replace <string>; "e"; "ee"`', '`replace <string>; "e"; "_"; 1`'),
        *('`join "+"; <[]string>`', '`join <$[]string>; ", "`', "`str <$decimal>`"),
        *("<string>[1:]", "<string>[::-1]", '<int> > 9 ? <string> : "few"'),
        *('"is {<$Status>}"', "`upper <$Status>`", '"#" + <$uuid>', "`str <$uuid>`"),
        *('"on {<$date>}"', "<$Order>.remark ?? <string>", "`upper <$uuid>`"),
        '<$Order>.parent?.remark?.upper() ?? "none"',
        '"" + (<$Order>.parent?.status ?? "lost")',
    ],
    "decimal": [
        *("<$decimal> + <int> * 0.05", "<$decimal> * 1.1", "<$decimal> - 0.10"),
        *("<$decimal> + <$decimal>", "<$decimal> + <$Item>.price"),
        *("`round <$decimal>; 1`", "`round <$decimal> / 3; 2`", "<$decimal> // 2"),
        *("`decimal <int>` / 4", '`decimal "2.50"`', "min(<$decimal>, 9.5) ** 2"),
        "<$decimal> if <int> > 20 else 0.10",
    ],
    "[]int": [
        *("<[]int> + [<int>]", "append(<[]int>, <int>)", "[<int>, <int>]"),
        *("<[]int> + <[]int>", "<[]int>[1:]", "<[]int>[:-1]", "<[]int>[::2]"),
        *("<[]int>[<int> % 2:<int> % 4]", "`sorted <[]int>`", "`reversed <[]int>`"),
        *("[n + <int> for n in <[]int>]", "[k for k in <[]int> if k % 2 == 0]"),
        *("[n * m for n, m in zip(<[]int>, <[]int>)]", "[r.size for r in <$[]Item>]"),
        *("[k + n for k, n in enumerate(<[]int>, 1)]", "`values <$map[string]int>`"),
        *("[sum(ys) for ys in `chunks <[]int>; 2`]", "range(<int> % 3)"),
        *("[n for r in <$[]Item> for n in r.tags]", "<[]int> if <int> > 20 else []"),
        "[n + len(s) for s, n in `items <$map[string]int>`]",
    ],
    "Item": [
        *("Item{size: <int>, label: <string>, tags: <[]int>}", "<$[]Item>[0]"),
        *("<int> > 20 ? <$Item> : <Item>", "(<$[]Item> + [<Item>])[-1]"),
    ],
    "[]Item": [
        *("[<Item>, <Item>]", "<$[]Item> + [<Item>]", "append(<$[]Item>, <Item>)"),
        *("<$[]Item>[:2]", "`reversed <$[]Item>`", "[<Item> for _ in range(2)]"),
        "[q for q in <$[]Item> if q.size > <int>]",
    ],
    "bool": [
        *("<int> % 2 == 0", "<int> > <int>", "<int> < 40", "len(<[]int>) > 1"),
        *("<$decimal> > 10.5", "<$Item>.price > 10", "<int> in <[]int>"),
        *("<int> > 9 and <int> < 70", "not (<int> > 50)", "<int> <= 2 or <int> >= 50"),
        *('<$string> == "red"', "<int> != 2", "<int> not in <[]int>"),
        *("`contains <[]int>; <int>`", '`contains <$string>; "e"`'),
        *('`startswith <$string>; "a"`', '`endswith <$string>; "m"`'),
        *("any(n > 50 for n in <[]int>)", "all([k > <int> for k in <[]int>])"),
        *("<string> in <$map[string]int>", "`contains <$map[string]int>; <string>`"),
        *('"ash" in <$[]string>', "<$int?> == null", "<$int?> ?? 0 > 50"),
        *("<$Status> == <Status>", '<$Status> in ["paid", Status.on_hold]'),
        *("<$date> > <date>", "<$uuid> == <uuid>", "<$Order>.remark != null"),
        "<$Order>.parent?.status == Status.open",
    ],
    "map[string]int": [
        *('{"red": <int>, "blue": <int>}', '{"k{n}": n for n in <[]int>}'),
        "{s: n + 1 for s, n in `items <$map[string]int>` if n > 1}",
        "{s: len(s) for s in <[]string>}",
    ],
    "[]string": [
        *('`split <string>; ","`', "`split <string>`", "`keys <$map[string]int>`"),
        *("[`upper s` for s in <[]string>]", "[`str n` for n in <[]int>]"),
        *("`sorted <[]string>`", "[<string>, <string>]", "`sorted <$map[string]int>`"),
    ],
    "int?": [
        *("<int> if <int> > 30 else null", "`get <map[string]int>; <string>`"),
        *("<$Order>.parent?.count", "<$Order>.parent?.spare ?? <int?>", "<int>"),
    ],
    "Status": ['<int> > 30 ? <Status> : "paid"', "<$Order>.parent?.status ?? <Status>"],
    "Order": [
        "Order{id: <uuid>, placed: <date>, count: <int>, codes: <[]int>}",
        "Order{id: <uuid>, placed: <date>, count: 1, status: <Status>, spare: <int?>}",
        "Order{id: <uuid>, placed: <date>, count: 2, parent: <$Order>, cost: 0.10}",
        "<$Order>.parent ?? <Order>",
    ],
    "date": ["<date> + 30d", "<date> - 1d * (<int> % 9)", "`max <date>; <date>`"],
}
UNEVALUATED_FORMS = {
    "string": ['"is " + <$bool>', '"sum " + <$decimal>', "`str <[]int>`"],
    "float": [
        *("<float> * 2", "<int> / 4", "<float> + <float>", "`round <float>; 1`"),
        *("`float <int>`", "<float> // 2"),
    ],
    "duration": ["<duration> * 2", "<duration> + 10s", "min(<duration>, 1h)"],
    "bool": [
        *("<$bool>", "<$Item>.ok", "<$bool> and <bool>", "<$duration> > 5m"),
        *("<$float> < 1.5", "<$Item>.share < 0.25", "<$Item> in <$[]Item>"),
    ],
}
RUN_FORMS = {
    "int": ["`history_length` + <int>", "`history_size` // 100"],
    "bool": ["`continue_as_new_suggested`"],
}
UNEVALUATED_RUN_FORMS = {
    "string": ['"for " + workflow.id'],
    "bool": ["`random` < 0.3", 'patched("change")'],
    "uuid": ["uuid()"],
    "date": ["date(now())"],
}
CHANGES = {
    "int": ["@ += <int>", "@ = @ + <int>", "@++", "@ += <int>", "@ //= 2", "@ **= 1"],
    "string": ['@ = @ + "." + <int>'],
    "decimal": ["@ += <int> * 0.05", "@ = @ * 1.5"],
    "[]int": [
        *("`append @; <int>`", "@ = @ + [<int>]", "@ = append(@, <int>)"),
        *(
            "@ += <int>",
            "`extend @; <[]int>`",
            "@ = @[-2:]",
            "`remove @; max(@ + [0])`",
        ),
    ],
    "Item": [
        *("@.size = <int>", "@.size += 1", "@.label = <string>", "@.tags = <[]int>"),
        *("@.tags.append(<int>)", "@.tags = @.tags + [<int>]"),
        "`extend @.tags; <[]int>`",
    ],
    "[]Item": [
        *("@.append(<Item>)", "@ = @ + [<Item>]", "@[0].size = <int>"),
        "`extend @; [<Item>]`",
    ],
    "float": ["@ += <float>"],
    "bool": ["@ = not @"],
    "duration": ["@ += <duration>"],
    "map[string]int": [
        *("@[<string>] = <int>", "`delete @; <string>`"),
        '@["red"] = `get @; "red"; 0` + 1',
    ],
    "[]string": ["`append @; <string>`", "`extend @; <[]string>`"],
    "int?": ["@ ??= <int>", "@ = null"],
    "Status": ["@ = <Status>"],
    "Order": [
        *("@.count += <int>", "@.status = <Status>", "@.remark ??= <string>"),
        *("@.parent = <Order>", "@.codes.append(<int>)", "@.placed += 1d"),
        *("@.spare = <int?>", "@.parent?.codes.append(<int>)", "@.cost = 2.50"),
    ],
    "uuid": ["@ = <uuid>"],
    "date": ["@ += 7d"],
}
TAKINGS = {
    "[]int": ["`pop @`", "`pop @; 0`", "`pop @` + len(@)", "len(@) + `pop @; -1`"],
    "[]Item": ["`pop @`.size"],
    "map[string]int": ["`pop @; <string>; 0`", '`pop @; "red"`'],
}
"""Each gives an int, and takes something out of the variable."""
WATCHED = ["total > 40", "total % 2 == 1", "<$int> > 25", "len(<$[]int>) > 1"]
"""For `when`. None can fail."""
