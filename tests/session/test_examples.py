import driftlab
from driftlab.session.examples import examples, list_example_info


def test_a_synopsis_says_what_its_session_does():
    assert [one.name for one in list_example_info()] == list(examples())
    for synopsis in list_example_info():
        session = driftlab.load(examples()[synopsis.name])
        parts = [session.study] if session.study else [session.stream, *session.learners, *session.bounds]
        assert (synopsis.title, synopsis.notes) == (session.title, session.notes)
        assert {part.kind for part in parts} <= set(synopsis.kinds)
