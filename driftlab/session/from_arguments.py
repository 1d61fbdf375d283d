"""A session from the arguments of ``driftlab.run``: arrays or a frame, and learners given simply."""

import os
from typing import Any, TypeVar

from pydantic import ValidationError

from driftlab.core.component import Settings, did_you_mean
from driftlab.core.errors import InputError
from driftlab.learners.adapters.instance import EstimatorInstance
from driftlab.learners.core.base import Learner, unique_name
from driftlab.session.model import Session
from driftlab.session.run import Run
from driftlab.session.validation_messages import to_input_error
from driftlab.streams.base import Stream
from driftlab.streams.table_stream import InMemoryStream
from driftlab.tables.corrections import ROLES, Corrections

_Settings = TypeVar("_Settings", bound=Settings)

FIRST_LOOK = "no-change", "naive-bayes", "dwm"
_OF_COLUMNS = (*ROLES, "missing", "time")
_OF_ROWS = "order", "drift", "clip_outliers"
_OF_SESSION = "title", "bounds", "view"


def build_session(data: Any, y: Any, learners: Any, settings: dict[str, Any]) -> Session:
    known = (*Run.model_fields, *_OF_COLUMNS, *_OF_ROWS, *_OF_SESSION)
    for key in settings:
        if key not in known:
            raise InputError(
                f"run takes no argument {key!r}; {did_you_mean(key, [*known, 'y', 'learners', 'workers'])}"
            )

    def chosen(keys: Any) -> dict[str, Any]:
        return {key: settings[key] for key in keys if key in settings}

    if isinstance(data, os.PathLike) or (isinstance(data, str) and "." in data):
        raise InputError('run opens no path: use driftlab.load(path) for a session, or {"kind": "file", "path": path}')
    if isinstance(data, dict) and (isinstance(data.get("stream"), dict) or isinstance(data.get("study"), dict)):
        raise InputError("make a session of these values first, with driftlab.Session.from_dict")
    if isinstance(data, str | Stream) or (isinstance(data, dict) and isinstance(data.get("kind"), str)):
        if misplaced := [*chosen((*_OF_COLUMNS, *_OF_ROWS)), *(["y"] if y is not None else [])]:
            raise InputError(f"{misplaced[0]} goes with an array or a data frame; a stream has its own parameters")
        stream = _entry(data)
    else:
        stream = _valid(InMemoryStream, chosen(_OF_ROWS)).with_data(data, y, _valid(Corrections, chosen(_OF_COLUMNS)))
    raw = {"stream": stream, "learners": _learners(learners), "run": chosen(Run.model_fields), **chosen(_OF_SESSION)}
    raw["bounds"] = [_entry(bound) for bound in _listed(raw.get("bounds", ()))]
    return Session.from_dict(raw)


def _valid(settings: type[_Settings], raw: dict[str, Any]) -> _Settings:
    try:
        return settings.model_validate(raw)
    except ValidationError as error:
        raise to_input_error(error) from None


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _entry(given: Any) -> Any:
    return {"kind": given} if isinstance(given, str) else given


def _learners(learners: Any) -> list[Any]:
    learners = FIRST_LOOK if learners is None else learners
    is_named = type(learners) is dict and "kind" not in learners
    pairs = learners.items() if is_named else [(None, one) for one in _listed(learners)]
    entries: list[Any] = []
    for index, (name, given) in enumerate(pairs):
        if isinstance(given, type):
            raise InputError(f"is a class; give an instance, as in {given.__name__}()", ("learners", index))
        if hasattr(given, "learn_one") or hasattr(given, "partial_fit"):
            taken = {entry.name for entry in entries if isinstance(entry, Learner)}
            name, given = name or unique_name(type(given).__name__, taken), EstimatorInstance.of(given)
        elif not isinstance(given, str | dict | Learner):
            reason = "must be a kind, a dictionary, a PythonLearner, or an estimator with learn_one or partial_fit"
            raise InputError(f"{reason}, not {type(given).__name__}", ("learners", index))
        entry = _entry(given)
        if name is not None:
            named = {"name": str(name)}
            entry = entry | named if isinstance(entry, dict) else entry.model_copy(update=named)
        entries.append(entry)
    return entries


def refuse_unsavable(session: Session) -> None:
    if isinstance(session.stream, InMemoryStream):
        raise InputError(
            "a session file cannot hold data that is in memory. Write the data to a CSV or Parquet file, and use the "
            'stream {"kind": "file", "path": ...}'
        )
    for name, learner in zip(session.names, session.learners, strict=True):
        if isinstance(learner, EstimatorInstance):
            raise InputError(
                f'a session file cannot hold the Python object {name}. Use {{"kind": "river"}} or {{"kind": '
                '"sklearn"} with its "estimator" and "parameters", or write a plug-in'
            )
