import pytest

DATA = "1 5\n2 6\n4 7\n"


@pytest.mark.parametrize("labels", ["1\n0\n1\n", "kind\n1\n0\n1.0\n", ",y\n0,1\n1,0\n2,1\n", "b b\na a\nb b"])
def test_a_labels_file_leaves_every_data_column_a_feature(read, labels):
    table = read(DATA, labels=labels)
    assert (table.x.tolist(), table.y.tolist()) == ([[1, 5], [2, 6], [4, 7]], [1, 0, 1])


def test_the_row_count_tells_a_rare_first_label_from_a_header(read):
    assert read(DATA, labels="rare\nusual\nusual\n").schema.classes == ("rare", "usual")
    assert read(DATA, labels="kind\nrare\nusual\nusual\n").schema.classes == ("rare", "usual")


def test_a_pair_must_agree_in_length(read_error):
    message = read_error(DATA, labels="1\n0\n")
    assert "labels.txt: the number of labels is 2" in message
    assert "data.txt has 3 rows" in message


def test_a_labels_file_with_several_columns_is_rejected(read_error):
    assert "one label a row" in read_error(DATA, labels="1,0\n0,1\n1,0\n")
