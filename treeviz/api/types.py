"""The types of the public functions' parameters."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import Enum
from os import PathLike
from typing import IO, TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypedDict

from treeviz.options.read import DateOrder, TaskName
from treeviz.options.render import SizeName
from treeviz.options.training import ClassificationCriterion, PruningMethod, RegressionCriterion
from treeviz.tree.ensemble import Forest
from treeviz.tree.tree import Tree

if TYPE_CHECKING:
    from numpy.random import RandomState


class Estimator(Protocol):
    """A fitted model or pipeline of scikit-learn, XGBoost, LightGBM, CatBoost or YDF."""

    @property
    def predict(self) -> Any:
        """The library's prediction method."""


class SparkModel(Protocol):
    """A fitted MLlib model or `PipelineModel`."""

    @property
    def transform(self) -> Any:
        """MLlib's prediction method."""


class TreeEstimator(Protocol):
    """A fitted estimator that holds a single tree."""

    @property
    def tree_(self) -> Any:
        """The fitted tree."""


class DataFrame(Protocol):
    """A pandas, Polars, PyArrow or Spark dataframe, or a DuckDB relation."""

    @property
    def columns(self) -> Any:
        """The columns or their names."""


class Matrix(Protocol):
    """A NumPy array, a sparse matrix or a Series."""

    @property
    def shape(self) -> Any:
        """The size along each axis."""


class Connection(Protocol):
    """A DuckDB, sqlite3 or psycopg connection."""

    @property
    def cursor(self) -> Any:
        """The DB-API method that opens a cursor."""


class SparkSession(Protocol):
    """A Spark session."""

    @property
    def sql(self) -> Any:
        """The method that runs a query."""


class Default(Enum):
    """Marks a parameter as not passed, where passing its default value would have another meaning."""

    DEFAULT = "default"

    def __repr__(self) -> str:
        return "DEFAULT"


DEFAULT = Default.DEFAULT

FilePath: TypeAlias = str | PathLike[str]
ModelLike: TypeAlias = Tree | Forest | Estimator | SparkModel | Mapping[str, Any] | FilePath
TableLike: TypeAlias = DataFrame | Matrix | Mapping[Any, Any] | Sequence[Any] | FilePath | IO[Any]
SamplesLike: TypeAlias = TableLike | Connection | SparkSession
# Target values, or the names of the target columns.
TargetLike: TypeAlias = str | Sequence[Any] | Matrix | DataFrame
# Samples that include their target column, a pair (X, y), or a pair (connection, table name).
TestLike: TypeAlias = SamplesLike | tuple[SamplesLike, TargetLike]
RowLike: TypeAlias = Mapping[Any, Any] | Sequence[Any] | Matrix | DataFrame
Names: TypeAlias = str | Collection[str]
FeatureNames: TypeAlias = Mapping[Any, str] | Names
ClassNames: TypeAlias = Mapping[Any, str] | Collection[str]
Colors: TypeAlias = Mapping[Any, Any] | Sequence[Any]
Depth: TypeAlias = int | Literal["all"]
# A name, or the width and height in inches.
Size: TypeAlias = SizeName | tuple[float, float]
TableName: TypeAlias = str | Sequence[str]
# A class, or for regression a number, a comparison such as ">= 30", or a pair of bounds.
Outcome: TypeAlias = str | float | tuple[float, float]
Criterion: TypeAlias = ClassificationCriterion | RegressionCriterion
MaxDepth: TypeAlias = int | Literal["auto"] | None
MaxFeatures: TypeAlias = float | Literal["sqrt", "log2"] | None
ClassWeight: TypeAlias = Mapping[Any, float] | Sequence[Any] | Literal["balanced"] | None
Seed: TypeAlias = "int | RandomState | None"
MonotonicConstraints: TypeAlias = Mapping[str, int] | Sequence[int] | Matrix | None
Weights: TypeAlias = Sequence[float] | Matrix | None


class ReadKwargs(TypedDict, total=False):
    """The options for reading a table. docs/tables.md describes them."""

    sheet: str | int | None
    header: bool | None
    names: Sequence[str] | Mapping[str, str] | None
    na: Any
    date_order: DateOrder | None
    decimal: Literal[".", ","] | None
    delimiter: str | None
    encoding: str


class OpenKwargs(ReadKwargs, total=False):
    """The parameters of `load` that take no samples."""

    feature_names: FeatureNames | None
    class_names: ClassNames | None
    pos_label: str | float | None
    tree: int | None
    dummies: Names | None
    trust: bool


class ModelKwargs(OpenKwargs, total=False):
    """The parameters of `load`, for a function that has its own `X` and `y`."""

    test: TestLike | None


class SamplesKwargs(ModelKwargs, total=False):
    """The parameters of `load`, for a function that has its own `table`."""

    X: SamplesLike | None
    y: TargetLike | None


class LoadKwargs(SamplesKwargs, total=False):
    """All parameters of `load`."""

    table: TableName | None


class _LearnerKwargs(TypedDict, total=False):
    engine: Literal["cart", "sklearn"] | None
    multiway: bool
    class_weight: ClassWeight
    random_state: Seed
    splitter: Literal["best", "random"]
    monotonic_cst: MonotonicConstraints
    categorical_features: Names | None


class _SizeKwargs(TypedDict, total=False):
    criterion: Criterion | None
    max_depth: MaxDepth
    max_leaf_nodes: int | None
    min_samples_split: float
    min_samples_leaf: float
    min_weight_fraction_leaf: float
    min_impurity_decrease: float
    min_gain: float
    max_features: MaxFeatures


class _DataKwargs(ReadKwargs, _LearnerKwargs, total=False):
    features: Names | None
    ignore: Names | None
    categorical: Names | None
    ordinal: Mapping[str, Sequence[Any]] | None
    weight: str | None
    task: TaskName | None
    class_names: ClassNames | None
    pos_label: str | float | None
    sample_weight: Weights
    prune: PruningMethod | None
    merge_leaves: bool
    validation_size: float
    test_size: float | None
    cv: int | None
    test: TestLike | None


class PruneKwargs(OpenKwargs, _LearnerKwargs, _SizeKwargs, total=False):
    """The parameters of `load`, and those of `fit` with which cross-validation grows its trees."""


class FitKwargs(_DataKwargs, _SizeKwargs, total=False):
    """All keyword parameters of `fit`."""

    ccp_alpha: float


class SweepKwargs(_DataKwargs, total=False):
    """The keyword parameters of `fit`, of which one may be a list of values."""

    criterion: Criterion | Iterable[Criterion] | None
    max_depth: MaxDepth | Iterable[MaxDepth]
    max_leaf_nodes: int | Iterable[int | None] | None
    min_samples_split: float | Iterable[float]
    min_samples_leaf: float | Iterable[float]
    min_weight_fraction_leaf: float | Iterable[float]
    min_impurity_decrease: float | Iterable[float]
    min_gain: float | Iterable[float]
    max_features: MaxFeatures | Iterable[MaxFeatures]
    ccp_alpha: float | Iterable[float]
