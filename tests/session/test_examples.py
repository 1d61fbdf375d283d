import driftlab
from driftlab.session.examples import examples, list_example_info


def test_an_examples_info_matches_its_session():
    assert [info.name for info in list_example_info()] == list(examples())
    for info in list_example_info():
        session = driftlab.load(examples()[info.name])
        parts = [session.study] if session.study else [session.stream, *session.learners, *session.bounds]
        assert (info.title, info.notes) == (session.title, session.notes)
        assert {part.kind for part in parts} <= set(info.kinds)
