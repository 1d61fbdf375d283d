"""Applying the user's corrections, and then the rules, to all the columns of a table."""

from dataclasses import dataclass, field

from driftlab.core.errors import InputError
from driftlab.core.schema import Task
from driftlab.tables.columns import RawTable
from driftlab.tables.corrections import ROLES, Corrections
from driftlab.tables.roles import label as label_rules
from driftlab.tables.roles import time as time_rules
from driftlab.tables.roles.ignored import HOLDS_TIMES, basic_reason, inferred_reason
from driftlab.tables.roles.profile import Profile, find_column
from driftlab.tables.roles.time import Times, Trend
from driftlab.tables.table import GIVEN, Roles

_ORDER_REASONS: dict[Trend, str] = {
    "rises": "the file is in time order",
    "falls": "the file has its newest row first",
    "mostly rises": "the time rises, but in several runs or with rows out of place",
    "mostly falls": "the time falls, in several runs or with rows out of place",
    "has no order": "the times are in no order",
}
_ROLE_TITLES = {"ignore": "ignored", "predictions": "a prediction", "label_time": "the label time"}


@dataclass
class Assignment:
    """The columns' roles, with what was parsed to decide them."""

    profiles: list[Profile]
    chosen: dict[Profile, str]
    """The columns that the user gave a role."""
    label: Profile | None = None
    task: Task = "unlabelled"
    time: Times | None = None
    by_time: bool = False
    label_time: Profile | None = None
    predictions: list[Profile] = field(default_factory=list)
    non_features: dict[Profile, str] = field(default_factory=dict)
    """Why each column but the label is not a feature."""
    reasons: dict[str, str] = field(default_factory=dict)
    """The reason for the label, task, time and order."""

    @property
    def features(self) -> list[Profile]:
        return [profile for profile in self.profiles if profile is not self.label and profile not in self.non_features]

    @property
    def undecided(self) -> list[Profile]:
        """The columns that nothing but a rule about ignoring has spoken for."""
        taken = {self.label, self.label_time, *self.predictions, *self.chosen}
        taken |= {self.time.profile} if self.time else set()
        return [profile for profile in self.profiles if profile not in taken]

    def to_roles(self, nominal: set[str]) -> Roles:
        """``nominal`` is the features that turned out to hold categories."""
        restored = (profile.name for profile in self.features if profile not in self.chosen and basic_reason(profile))
        return Roles(
            label=_name(self.label),
            task=self.task,
            time=_name(self.time.profile) if self.time else None,
            time_of_day=_name(self.time.time_of_day) if self.time else None,
            by_time=self.by_time,
            label_time=_name(self.label_time),
            predictions=tuple(profile.name for profile in self.profiles if profile in self.predictions),
            non_features={p.name: self.non_features[p] for p in self.profiles if p in self.non_features},
            restored={name: "nominal" if name in nominal else "numeric" for name in restored},
            reasons=self.reasons,
        )


def _name(profile: Profile | None) -> str | None:
    return profile.name if profile else None


def assign_roles(
    raw: RawTable, profiles: list[Profile], label: str | Profile | None, options: Corrections, by_time: bool | None
) -> Assignment:
    """``label`` is a name, the column of a labels file, or None. ``by_time`` is None to sort where the rules say."""
    roles = Assignment(profiles, _chosen_roles(profiles, options))
    if label is not None and options.task == "unlabelled":
        raise InputError("a label is given, but the task is unlabelled; unset one of them")
    if label is not None:
        roles.label = find_column(profiles, label) if isinstance(label, str) else label
        roles.reasons["label"] = GIVEN if isinstance(label, str) else "it comes from the labels file"
        if (role := roles.chosen.get(roles.label)) not in (None, "numeric", "nominal"):
            raise InputError(f"the column {roles.label.name!r} cannot be both the label and {_ROLE_TITLES[role]}")
    _assign_given(roles, options)
    reason_to_ignore = inferred_reason if options.infer_roles else basic_reason
    undecided = (profile for profile in profiles if profile is not roles.label and profile not in roles.chosen)
    roles.non_features |= {profile: reason for profile in undecided if (reason := reason_to_ignore(profile))}
    dated = [time_rules.read_times(profile, options.time_format) for profile in roles.undecided if options.infer_roles]
    _assign_time(roles, dated, options, by_time)
    if roles.label is None and options.task != "unlabelled":
        _assign_label(roles, raw.declared_label, options.infer_roles)
    _assign_task(roles, options, declares_classes=raw.format.startswith(("ARFF", "KEEL")))
    if options.infer_roles:
        _infer_logged_columns(roles, dated)
    if roles.label:
        roles.non_features.pop(roles.label, None)
    _assign_order(roles, by_time)
    return roles


def _chosen_roles(profiles: list[Profile], options: Corrections) -> dict[Profile, str]:
    by_name = {profile.name: profile for profile in profiles}
    names: list[tuple[str, str]] = [(name, role) for role in ROLES for name in getattr(options, role)]
    names += [(options.label_time, "label_time")] if options.label_time is not None else []
    return {by_name.get(name) or find_column(profiles, name): role for name, role in names}


def _assign_given(roles: Assignment, options: Corrections) -> None:
    roles.non_features = {profile: GIVEN for profile, role in roles.chosen.items() if role in _ROLE_TITLES}
    roles.predictions = [profile for profile, role in roles.chosen.items() if role == "predictions"]
    roles.label_time = next((profile for profile, role in roles.chosen.items() if role == "label_time"), None)
    if options.time is not None:
        profile = find_column(roles.profiles, options.time)
        if profile.present.is_empty():
            raise InputError(f"the time column {profile.name!r} has no values")
        roles.time, roles.reasons["time"] = time_rules.read_times(profile, options.time_format, True), GIVEN


def _assign_time(roles: Assignment, dated: list[Times], options: Corrections, by_time: bool | None) -> None:
    if roles.time is None:
        roles.time = time_rules.infer_time(dated, is_needed=bool(by_time or roles.label_time))
        holds = "it holds dates" if roles.time and roles.time.are_dates else "it is named like a time, and is in order"
        roles.reasons["time"] = holds if roles.time else "no column holds times that are in some order"
    if roles.time and options.time_of_day is not None:
        profile = find_column(roles.profiles, options.time_of_day)
        if not (joined := time_rules.with_time_of_day(roles.time, profile)):
            dates = f"the dates in {roles.time.profile.name!r}"
            raise InputError(f"column {profile.name!r} holds no times of day or hours that could be added to {dates}")
        roles.time = joined
    elif roles.time and options.infer_roles:
        usable = [p for p in roles.profiles if p is not roles.label and roles.chosen.get(p) != "ignore"]
        roles.time = time_rules.infer_time_of_day(roles.time, usable)
    for times in dated:
        if times.are_dates:
            is_unordered = times.trend == "has no order"
            roles.non_features[times.profile] = "its dates are in no order" if is_unordered else HOLDS_TIMES
    if time := roles.time:
        is_free = options.infer_roles and time.profile not in roles.chosen and time.profile is not roles.label
        if is_free and (time.are_dates or options.time is None):
            roles.non_features[time.profile] = HOLDS_TIMES
        if (clock := time.time_of_day) and clock.numbers is None and clock not in roles.chosen:
            roles.non_features[clock] = HOLDS_TIMES


def _assign_label(roles: Assignment, declared: str | None, infer: bool) -> None:
    usable = [profile for profile in roles.profiles if roles.chosen.get(profile) not in _ROLE_TITLES]
    if declared is not None and any(profile.name == declared for profile in usable):
        roles.label, roles.reasons["label"] = find_column(usable, declared), "the file declares it"
    elif infer:
        predictions = [p for p in usable if p not in roles.chosen and label_rules.is_prediction_of_any(p, usable)]
        candidates = _label_candidates(roles, [profile for profile in usable if profile not in predictions])
        roles.label, roles.reasons["label"] = label_rules.infer_label(candidates, predictions + roles.predictions)
        if roles.label is None and (named := label_rules.predicted_column(candidates, predictions + roles.predictions)):
            roles.label, roles.reasons["label"] = named, "it is named like what the predictions are of"
    elif usable:
        roles.label, roles.reasons["label"] = label_rules.basic_label(usable)
    if roles.reasons.get("label") == label_rules.IS_LAST and roles.label is not roles.profiles[-1]:
        roles.reasons["label"] += " that could be one"


def _label_candidates(roles: Assignment, profiles: list[Profile]) -> list[Profile]:
    # An empty column may be labels that have yet to come, and a target may happen to count up.
    restored = {profile for profile in label_rules.named_labels(profiles) if profile.numbers is not None}
    restored |= {profile for profile in profiles if profile.present.is_empty() and profile.column.kind != "opaque"}
    candidates = [profile for profile in profiles if profile not in roles.non_features or profile in restored]
    if roles.time and roles.time.are_dates:
        others = [profile for profile in candidates if not time_rules.is_named_like_label_delay(profile)]
        if len(others) < len(candidates) and any(map(label_rules.holds_classes, others)):
            return others
    return candidates


def _assign_task(roles: Assignment, options: Corrections, declares_classes: bool) -> None:
    if roles.label is None:
        roles.reasons["task"] = GIVEN if options.task else "there is no label"
        roles.reasons.setdefault("label", GIVEN)
    elif options.task:
        roles.task, roles.reasons["task"] = options.task, GIVEN
    elif roles.chosen.get(roles.label) == "nominal":
        roles.task, roles.reasons["task"] = "classification", "the label is listed as nominal"
    else:
        roles.task, roles.reasons["task"] = label_rules.infer_task(roles.label, declares_classes)
        if roles.task == "unlabelled" and roles.reasons["label"] != GIVEN and roles.label in roles.profiles:
            roles.non_features[roles.label] = "it has no values"
            roles.label, roles.reasons["label"] = None, roles.reasons["task"]
        elif roles.task == "unlabelled":
            roles.task = "classification"


def _infer_logged_columns(roles: Assignment, dated: list[Times]) -> None:
    """Find what a deployed model's log has beside its inputs: predictions, and the times at which labels arrived."""
    for profile in roles.undecided:
        if reason := label_rules.prediction_reason(profile, roles.label):
            roles.predictions.append(profile)
            roles.non_features[profile] = reason
    time, undecided = roles.time, set(roles.undecided)
    if roles.label_time or not (roles.label and time and time.are_dates and time.other_reading is None):
        return
    if found := time_rules.infer_label_time([t for t in dated if t.profile in undecided], time, roles.label):
        roles.label_time, roles.non_features[found[0]] = found


def _assign_order(roles: Assignment, by_time: bool | None) -> None:
    time = roles.time
    if by_time and (time is None or time.values is None):
        lack = f"{time.profile.name!r} holds neither dates nor numbers" if time else "there is no time column"
        raise InputError(f"the rows cannot be put in time order, since {lack}; name the time, or its time_format")
    if by_time is not None:
        roles.by_time, reason = bool(by_time), GIVEN
    elif time is None or time.values is None:
        reason = "there is no time to order the rows by"
    else:
        is_clear = time.trend == "falls" or (time.are_dates and time.trend != "has no order")
        roles.by_time = time.trend != "rises" and (is_clear or roles.label_time is not None)
        reason = _ORDER_REASONS[time.trend]
    roles.reasons["order"] = reason
