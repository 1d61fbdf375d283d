"""Every built-in component, in the order that pickers show them."""

from driftlab.bounds.base import Bound
from driftlab.bounds.experts import FixedShareBound, HedgeBound, WeightedMajorityBound
from driftlab.bounds.fixed_target import (
    BartlettConsistent,
    BartlettConsistentMin,
    BartlettInequality9,
    BartlettOneInclusion,
    OneInclusionSharp,
)
from driftlab.bounds.lower import BartlettLower, BartlettLowerExact
from driftlab.bounds.multiple_expert import MultipleExpert
from driftlab.bounds.sliding_window import BartlettNoisy, WindowDrift
from driftlab.bounds.window_confidence import WindowConfidence
from driftlab.core.component import Component, register
from driftlab.detectors.adwin import Adwin
from driftlab.detectors.base import Detector
from driftlab.detectors.ddm import Ddm
from driftlab.detectors.eddm import Eddm
from driftlab.detectors.hddm import HddmA, HddmW
from driftlab.detectors.kswin import Kswin
from driftlab.detectors.page_hinkley import PageHinkley
from driftlab.learners.adapters.river import River
from driftlab.learners.adapters.sklearn import Sklearn
from driftlab.learners.basic.majority import Majority
from driftlab.learners.basic.naive_bayes import NaiveBayes
from driftlab.learners.basic.no_change import NoChange
from driftlab.learners.chunks.awe import Awe
from driftlab.learners.chunks.bound_weighted import BoundWeighted
from driftlab.learners.chunks.kbs import Kbs
from driftlab.learners.chunks.learn_nse import LearnNse
from driftlab.learners.chunks.sea_ensemble import SeaEnsemble
from driftlab.learners.chunks.sera import Sera
from driftlab.learners.chunks.svm import Svm
from driftlab.learners.chunks.trees import Cart, Stump
from driftlab.learners.chunks.voting import Ftl, Smv, Wmv
from driftlab.learners.core.base import Learner
from driftlab.learners.covariate_shift.importance_weighted import ImportanceWeighted
from driftlab.learners.covariate_shift.transductive import Transductive
from driftlab.learners.ensembles.auto import Auto
from driftlab.learners.ensembles.dwm import Dwm
from driftlab.learners.experts.fixed_share import FixedShare
from driftlab.learners.experts.hedge import Hedge
from driftlab.learners.experts.weighted_majority import WeightedMajority
from driftlab.learners.forests.arf import Arf
from driftlab.learners.forests.leveraging_bagging import LeveragingBagging
from driftlab.learners.forests.online_bagging import OnlineBagging
from driftlab.learners.forests.srp import Srp
from driftlab.learners.forgetting.adaptive_window import AdaptiveWindow
from driftlab.learners.forgetting.batch_selection import BatchSelection
from driftlab.learners.forgetting.fading import Fading
from driftlab.learners.forgetting.frozen import Frozen
from driftlab.learners.forgetting.periodic_retrain import PeriodicRetrain
from driftlab.learners.forgetting.pretrained import Pretrained
from driftlab.learners.forgetting.recurring import Recurring
from driftlab.learners.forgetting.reset_on_drift import ResetOnDrift
from driftlab.learners.forgetting.window import Window
from driftlab.learners.gradient.batch_gradient import BatchGradient
from driftlab.learners.gradient.linear import LinearSvm, Logistic
from driftlab.learners.gradient.mlp import Mlp
from driftlab.learners.gradient.perceptron import Perceptron
from driftlab.learners.neighbours.knn import Knn
from driftlab.learners.neighbours.local_forgetting import LocalForgetting
from driftlab.learners.neighbours.sam_knn import SamKnn
from driftlab.learners.trees.cvfdt import Cvfdt
from driftlab.learners.trees.hat import Hat
from driftlab.learners.trees.id5r import Id5r
from driftlab.learners.trees.vfdt import Vfdt
from driftlab.learners.univariate.consistent import Consistent
from driftlab.learners.univariate.erm import Erm
from driftlab.learners.univariate.incremental_erm import WeightedErm, WindowErm
from driftlab.learners.univariate.one_inclusion import OneInclusion
from driftlab.streams.adversary import BartlettAdversary
from driftlab.streams.base import Stream
from driftlab.streams.black_and_white import BlackAndWhite
from driftlab.streams.dataset import Dataset
from driftlab.streams.file import File
from driftlab.streams.generators.agrawal import Agrawal
from driftlab.streams.generators.checkerboard import Checkerboard
from driftlab.streams.generators.circles import Circles
from driftlab.streams.generators.covariate_shift import CovariateShift
from driftlab.streams.generators.gaussians import Gaussians
from driftlab.streams.generators.hyperplane import Hyperplane
from driftlab.streams.generators.led import Led
from driftlab.streams.generators.mixed import Mixed
from driftlab.streams.generators.random_tree import RandomTree
from driftlab.streams.generators.rbf import Rbf
from driftlab.streams.generators.sea import Sea
from driftlab.streams.generators.sine import Sine
from driftlab.streams.generators.stagger import Stagger
from driftlab.streams.generators.waveform import Waveform
from driftlab.streams.intervals import Intervals
from driftlab.studies.base import Study
from driftlab.studies.boosting import Boosting
from driftlab.studies.concentration import Concentration
from driftlab.studies.gradient_cost import GradientCost
from driftlab.studies.importance_weighting import ImportanceWeighting
from driftlab.studies.model_selection import ModelSelection
from driftlab.studies.order_effects import OrderEffects
from driftlab.studies.teaching import Teaching
from driftlab.studies.vote_variance import VoteVariance

FAMILIES: dict[str, type[Component]] = {family.family: family for family in (Stream, Learner, Detector, Bound, Study)}

START_HERE = {
    "stream": ("sea", "dataset", "file"),
    "learner": ("auto", "naive-bayes", "dwm", "no-change"),
}

_BUILT_IN: tuple[type[Component], ...] = (
    Sea,
    Hyperplane,
    Stagger,
    Agrawal,
    Sine,
    Circles,
    Mixed,
    Led,
    Rbf,
    RandomTree,
    Waveform,
    Gaussians,
    Checkerboard,
    CovariateShift,
    BlackAndWhite,
    Intervals,
    BartlettAdversary,
    Dataset,
    File,
    NaiveBayes,
    Vfdt,
    Cvfdt,
    Id5r,
    Hat,
    Perceptron,
    Logistic,
    LinearSvm,
    Mlp,
    BatchGradient,
    Window,
    AdaptiveWindow,
    Fading,
    BatchSelection,
    PeriodicRetrain,
    Frozen,
    ResetOnDrift,
    Recurring,
    Knn,
    SamKnn,
    LocalForgetting,
    Auto,
    Arf,
    Srp,
    LeveragingBagging,
    OnlineBagging,
    Dwm,
    WeightedMajority,
    Hedge,
    FixedShare,
    Cart,
    Stump,
    Svm,
    Ftl,
    Smv,
    Wmv,
    LearnNse,
    SeaEnsemble,
    Awe,
    Sera,
    Kbs,
    BoundWeighted,
    ImportanceWeighted,
    Transductive,
    OneInclusion,
    Consistent,
    WindowErm,
    WeightedErm,
    Erm,
    Pretrained,
    NoChange,
    Majority,
    River,
    Sklearn,
    Adwin,
    Ddm,
    Eddm,
    PageHinkley,
    HddmA,
    HddmW,
    Kswin,
    WindowConfidence,
    WeightedMajorityBound,
    HedgeBound,
    FixedShareBound,
    OneInclusionSharp,
    BartlettInequality9,
    BartlettOneInclusion,
    BartlettConsistentMin,
    BartlettConsistent,
    BartlettLowerExact,
    BartlettLower,
    WindowDrift,
    BartlettNoisy,
    MultipleExpert,
    VoteVariance,
    ImportanceWeighting,
    Concentration,
    ModelSelection,
    Boosting,
    Teaching,
    OrderEffects,
    GradientCost,
)

for _component in _BUILT_IN:
    register(_component)
