"""Which column is the label, what task it sets, and which columns are a model's predictions of it."""

import re

import numpy as np
import polars as pl

from driftlab.core.schema import Task
from driftlab.tables.columns import LABEL_NAMES
from driftlab.tables.limits import MAX_CLASSES
from driftlab.tables.roles.ignored import COMMENT, basic_reason
from driftlab.tables.roles.profile import MIN_ROWS_TO_JUDGE, Profile, sample_of
from driftlab.tables.table import AmbiguousLabel

IS_LAST, _IS_NAMED = "it is the last column", "it is named like a label"
_LABEL = "(class|label|target|y)"
# The names of labels, from the most telling to the least.
_LABEL_NAMES = (
    rf"(ground ?)?truth|(true|actual|gold|ground truth) ?{_LABEL}|{_LABEL} ?(true|actual)",
    r"class|label|target|class ?label|target (class|label|variable)",
    r"y|actual|outcome|(label|target|y) ?\d{1,2}",
)
_OUTCOME = (
    r"(is |has |contains ?)?(outcome|diagnosis|species|survived|fraud(ulent)?|churn(ed)?|attrition|spam|anomaly|attack"
    r"|bug(gy)?|defect(ive)?|defaulted|failure)( flag| label)?|.+ (label|outcome)"
)
_STATE = r"state|status|result|decision|category|condition|verdict|answer|response"
_QUANTITY = r"cnt|count|price|sales|demand|load|value|cost|charges|revenue|total|output|yield|consumption|usage|age"
_PREDICTION = r"pred|preds|predicted|prediction|predictions|y ?hat|ypred|forecast"
_ACTUAL = r"actual|true|truth|observed|measured|realised|realized"
_SCORE = r"score|scores|prob|probs|proba|probability|confidence|p|logit"
_PREDICTION_OR_SCORE = f"{_PREDICTION}|{_SCORE}|model output"
_MODEL = r"model|ml|classifier|clf|xgb|xgboost|lgbm|gbm|rf|lr|nn|svm|champion|challenger|baseline"
_FILLER = rf"{_LABEL}|{_MODEL}|risk|raw|old|new|prod|value|positive|pos|output|v?\d+"
_ENDING = r"(?<=\w{3})(ation|ated?|ion|ing|i?ed|i?al|ance|ment|ure|ulent|es?|s|(?<![aeiou])y)$"
# These differ between a verb and its noun, as in converted and conversion.
_LAST_CONSONANTS = r"(?<=\w{5})[bdpst]+$"
_MAX_FEW_CLASSES = 20


def basic_label(profiles: list[Profile]) -> tuple[Profile, str]:
    """The label when roles are not inferred, with the reason."""
    lowered = {profile.name.lower(): profile for profile in profiles}
    if named := [lowered[name] for name in LABEL_NAMES if name in lowered]:
        return named[0], _IS_NAMED
    # An empty last column is more likely labels left out than a reason to predict its neighbour.
    usable = [p for p in profiles if p.column.kind != "opaque" and (p.present.is_empty() or not basic_reason(p))]
    return (usable or profiles)[-1], IS_LAST


def named_labels(profiles: list[Profile]) -> list[Profile]:
    """The columns that have the most telling of the usual names of a label."""
    coordinates = _y_coordinates(profiles)
    # In the middle of a table, "class" is as likely to be that of a seat or a product.
    doubtful = {*coordinates, *(profile for profile in profiles[1:-1] if profile.is_named("class"))}
    for pattern in _LABEL_NAMES:
        if named := [profile for profile in profiles if profile.is_named(pattern) and profile not in doubtful]:
            return named
    numbered = [profile for profile in profiles if profile.is_named(r"class ?\d{1,2}")]
    return numbered if numbered[-1:] == profiles[-1:] else []


def infer_label(candidates: list[Profile], predictions: list[Profile]) -> tuple[Profile | None, str]:
    """The label with the reason, or None if there is none. Raises ``AmbiguousLabel`` if the file does not say."""
    if named := named_labels(candidates):
        return _only(named, _IS_NAMED)
    if empty := [profile for profile in candidates[-1:] if profile.present.is_empty() and _is_label_like(profile)]:
        return empty[0], IS_LAST
    filled = [profile for profile in candidates if len(profile.present)]
    candidates = [profile for profile in filled if not _holds_names(profile)] or filled
    usual = [profile for profile in candidates if not _is_unlikely(profile)]
    if not any(map(holds_classes, usual[-1:])):
        usual = [profile for profile in candidates if not profile.has_word(COMMENT)] or candidates
    if not usual:
        return None, "no column could be one"
    *others, last = usual
    coordinates = _y_coordinates(usual)
    scored = [profile for profile in usual if not profile.is_named(_OUTCOME) and _is_scored(profile, predictions)]
    outcomes = *scored, *(profile for profile in coordinates if profile.distinct == 2)
    hinted = [
        profile
        for profile in others
        if (profile.is_named(f"class|{_OUTCOME}") or profile in outcomes) and holds_classes(profile)
    ]
    if holds_classes(last):
        if last.is_named(_OUTCOME) or last in scored:
            return last, IS_LAST
        if last.numbers is not None and last.distinct > 2 and (named := [p for p in hinted if p.is_named("class")]):
            return named[0], _IS_NAMED
        sparse = last.empty_share > 0.5 and _may_be_metadata(last)
        rivals = hinted or [profile for profile in others[-1:] if sparse and holds_classes(profile)]
        return _only([*rivals, last], IS_LAST)
    is_quantity = last.numbers is not None and last.has_word(_QUANTITY)
    if hinted:
        is_doubtful = is_quantity and all(profile.is_named("class") or profile in scored for profile in hinted)
        return _only(hinted + [last] * is_doubtful, "it holds classes, and is named like an outcome")
    if is_quantity:
        return last, IS_LAST
    rivals = _likely_classes(others)
    if predictions and not any(map(_is_label_like, rivals)):
        return None, "the file has a model's predictions, but no column that looks like what they predict"
    if len(rivals) == 1 and rivals[0].is_named(_STATE) and rivals[0].distinct <= 10:
        return rivals[0], "it holds classes, and is named like an outcome"
    if last.numbers is None:
        return _only(rivals, "it is the only column that holds a few classes") if rivals else (last, IS_LAST)
    return _only([*rivals, last], IS_LAST)


def predicted_column(candidates: list[Profile], predictions: list[Profile]) -> Profile | None:
    """The one column that predictions are named after, as temp_pred is after temp, or else like actual_temp."""
    names = [set(profile.words.split()) for profile in predictions if profile.has_word(_PREDICTION)]
    named = [each for each in candidates if each.words and any(set(each.words.split()) < words for words in names)]
    actual = [each for each in candidates if names and each.has_word(_ACTUAL)]
    paired = [each for each in actual if set(each.words.split()) & set().union(*names)]
    named = named or paired or actual
    return named[0] if len(named) == 1 else None


def _only(candidates: list[Profile], reason: str) -> tuple[Profile, str]:
    if len(candidates) > 1:
        raise AmbiguousLabel([profile.name for profile in candidates])
    return candidates[0], reason


def _y_coordinates(profiles: list[Profile]) -> list[Profile]:
    """A numeric y is a coordinate if each y has its x, unless it comes last."""
    xs, ys = ([profile for profile in profiles if profile.is_named(rf"{axis} ?\d*")] for axis in "xy")
    return [y for y in ys if len(xs) == len(ys) and y is not profiles[-1] and y.numbers is not None]


def _is_label_like(profile: Profile) -> bool:
    return profile.is_named(f"{_OUTCOME}|{_STATE}|(is|has) .+")


def _holds_names(profile: Profile) -> bool:
    """Whether a column has too many different texts for them to be classes."""
    if profile.column.cells.dtype != pl.String or profile.column.categories:
        return False
    is_varied = profile.distinct > min(max(len(profile.sample) / 2, _MAX_FEW_CLASSES), MAX_CLASSES)
    return is_varied and profile.numbers is None


def _is_unlikely(profile: Profile) -> bool:
    """Whether a column would be the label only because it was added last, as comments and constants are."""
    is_odd = profile.empty_share >= 0.8 or (profile.distinct == 1 and len(profile.column.distinct) == 1)
    return profile.has_word(COMMENT) or (is_odd and _may_be_metadata(profile))


def _may_be_metadata(profile: Profile) -> bool:
    is_meant = profile.column.categories or _is_label_like(profile)
    return len(profile.column.cells) >= MIN_ROWS_TO_JUDGE and not is_meant


def _likely_classes(profiles: list[Profile]) -> list[Profile]:
    """The columns that rival a last column of measurements: the first, the only one in words, and flags."""
    few = [profile for profile in profiles if 2 <= profile.distinct <= 30 and holds_classes(profile)]
    in_words = [profile for profile in few if profile.numbers is None]

    def is_likely(profile: Profile) -> bool:
        is_first = profile is profiles[0] and (profile in in_words or profile.is_named(r"column \d+"))
        is_flag = profile.distinct == 2 and profile in (profiles[0], profiles[-1])
        repeats = 2 * profile.distinct <= len(profile.sample)
        return repeats and (is_first or is_flag or [profile] == in_words or _is_label_like(profile))

    return list(filter(is_likely, few))


def holds_classes(profile: Profile) -> bool:
    return infer_task(profile)[0] == "classification" and profile.distinct <= MAX_CLASSES


def infer_task(label: Profile, declares_classes: bool = False) -> tuple[Task, str]:
    """The task that a label sets, with the reason. ``declares_classes`` is whether the format would list classes."""
    if label.present.is_empty():
        return "unlabelled", f"the column {label.name!r} has no values"
    if label.column.categories or label.numbers is None:
        return "classification", "the label holds categories"
    sample = sample_of(label.numbers.drop_nulls(), 100_000)
    values, counts = np.unique(sample, return_counts=True)
    whole, mostly_unique = bool((values % 1 == 0).all()), 2 * len(values) > counts.sum()
    if len(values) == 1 and not whole:
        return "regression", "the label is a constant that is not a whole number"
    if len(values) <= ((10 if mostly_unique else _MAX_FEW_CLASSES) if whole else (2 if mostly_unique else 10)):
        return "classification", f"the label has only {len(values)} different number{'s' * (len(values) > 1)}"
    if whole and not declares_classes and not label.has_word(_QUANTITY) and len(values) <= MAX_CLASSES:
        is_named = label.has_word("class|label|category") and np.quantile(counts, 0.25) >= 5
        is_even = values[0] in (0, 1) and values[-1] - values[0] < len(values) and 5 <= counts.min() >= counts.max() / 2
        if is_named or is_even:
            return "classification", f"the label's {len(values)} whole numbers look like the codes of classes"
    return "regression", "the label is a number with many different values"


def _stem(word: str) -> str:
    """A word without its ending, so that churn_prob is named after churned."""
    stem = re.sub(r"(.)\1$", r"\1", re.sub(_ENDING, "", word))
    return re.sub(_LAST_CONSONANTS, "", stem)


def _stems(profile: Profile) -> set[str]:
    return set(map(_stem, profile.words.split()))


def _is_scored(profile: Profile, predictions: list[Profile]) -> bool:
    """Whether a column of scores is named after it, as escalation_prob is after is_escalated."""
    stems = _stems(profile) - {"is", "has"}
    return bool(stems) and any(stems < _stems(each) for each in predictions if each.has_word(_SCORE))


def is_prediction_of_any(profile: Profile, profiles: list[Profile]) -> bool:
    """Whether a column holds predictions, before it is known of which: fraud_score does beside is_fraud."""
    if not profile.has_word(_PREDICTION_OR_SCORE):
        return False
    stems = _stems(profile)
    related = (other for other in profiles if other is not profile and stems & _stems(other))
    labels = (other for other in related if not other.has_word(_PREDICTION_OR_SCORE))
    return any(prediction_reason(profile, label) for label in (None, *labels))


def prediction_reason(profile: Profile, label: Profile | None) -> str | None:
    """Why a column holds a model's predictions or scores, or None if it does not."""
    if not profile.has_word(_PREDICTION_OR_SCORE) or profile.present.is_empty():
        return None
    own_words = set(label.words.split()) if label else set()
    if label and label.distinct <= _MAX_FEW_CLASSES:
        own_words |= {str(value).lower() for value in label.sample.unique()}
    if label:
        forms = (word for word in profile.words.split() if _stem(word) in _stems(label))
        own_words |= {word for word in forms if not re.fullmatch(_PREDICTION_OR_SCORE, word)}
    other_words = [word for word in profile.words.split() if word not in own_words]
    # A name such as forecast_wind or credit_score is about something else than the label.
    is_plain = re.fullmatch(rf"(({_PREDICTION}|{_SCORE}|{_FILLER}) ?)+", " ".join(other_words)) is not None
    if profile.has_word(_PREDICTION):
        has_classes = label and label.numbers is None and set(profile.sample.unique()) <= set(label.sample.unique())
        return "it is named like a model's predictions" if is_plain or has_classes else None
    if not is_plain or profile.numbers is None or profile.is_named(r"p ?\d*|p value|score ?\d+"):
        return None
    is_probability = profile.numbers.is_between(0, 1).all() and (profile.numbers % 1 != 0).any()
    return "it is named like a model's scores" if is_probability or profile.has_word(f"{_MODEL}|logit") else None
