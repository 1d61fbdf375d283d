import numpy as np
import pytest

from driftlab.core.schema import UNLABELLED, Feature, Schema

HEADER = """% Pumps
@RELATION 'pump log'
@attribute 'flow rate' REAL % litres
@Attribute site {west, 'far east'}
@attribute state{worn,ok,new}
@data
"""
BODIES = {
    "dense": "0,west,ok\n2.5,'far east',worn\n?,west,?\n",
    "closing commas": "\n0,west,ok,\n2.5,'far east',worn,\n?,west,?,\n",
    "comments": "0, west, 'ok' % fine\n% it's a gap\n\n2.5, \"far east\", worn\n?, west, ?",
    "spaces": "0 west ok\n2.5\t'far east' worn\n? west ?\n",
    "sparse": "{2 ok}\n{0 2.5, 1 'far east'}\n{0 ?,2 ?}\n",
}


@pytest.mark.parametrize("form", BODIES)
def test_every_form_of_body_gives_the_declared_table(read, form):
    table = read(HEADER + BODIES[form])
    features = (Feature("flow rate"), Feature("site", ("west", "far east")))
    assert table.schema == Schema(features, ("worn", "ok", "new"), "state")
    np.testing.assert_array_equal(table.x, [[0, 0], [2.5, 1], [np.nan, 0]])
    assert table.y.tolist() == [1, 0, UNLABELLED]


def test_declared_values_keep_their_meaning(read):
    header = "@relation r\n@attribute a {NA,'5%','it\\'s, ok'}\n@attribute c {1,0}\n@data\n"
    table = read(header + "NA,0.0\n'5%',1\n'it\\'s, ok',0\n")
    assert table.schema.features[0].categories == ("NA", "5%", "it's, ok")
    assert (table.x[:, 0].tolist(), table.y.tolist()) == ([0, 1, 2], [1, 0, 1])


def test_dates_are_ignored_and_strings_are_nominal(read):
    header = "@relation r\n@attribute on date 'yyyy'\n@attribute s string\n@attribute c integer\n@data\n"
    table = read(header + "2001,10,1\n2002,9,0\n")
    assert (table.ignored, table.schema.features) == (("on",), (Feature("s", ("9", "10")),))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (HEADER + "1,west,ok\n2,north,ok\n", "line 8: 'north' in column 'site' is not among"),
        (HEADER + "\nlow,west,ok\n", "line 8: 'low' in column 'flow rate'"),
        (HEADER + "1,west,ok\n1,west\n", "line 8 has 2 fields"),
        (HEADER + "1,'west,ok\n", "line 7 cannot be read"),
        (HEADER + "1,west,ok,{2}\n", "line 7 gives its row a weight"),
        (HEADER + "{3 1}\n", "line 7 sets attribute 3"),
        (HEADER + "{0 1\n", "line 7 has no closing brace"),
        (HEADER, "no data rows"),
        (HEADER.replace("@data", ""), "no @data line"),
        (HEADER.replace("REAL", "relational"), "line 3: the type 'relational'"),
        (HEADER.replace("site", "state"), "line 5 declares 'state' a second time"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_broken_file_is_rejected_with_the_line(read_error, text, expected):
    assert expected in read_error(text)


def test_a_stray_line_at_the_top_is_named(read_error):
    text = "My data\n@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n1,a\n2,b\n"
    assert "line 1 is not of the form" in read_error(text)
