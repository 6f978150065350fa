"""What the engines lend to forms and flags: the values that they offer, and their readers."""

from fairexplain.datasets.corrections import dropped_outcome_notes as dropped_outcome_notes
from fairexplain.datasets.delimited import SEPARATORS as SEPARATORS
from fairexplain.datasets.draft import Draft as Draft
from fairexplain.datasets.draft import Reviewed as Reviewed
from fairexplain.datasets.groups import is_banded as is_banded
from fairexplain.datasets.inherited import inherited_review as inherited_review
from fairexplain.datasets.openml import fetch as fetch
from fairexplain.datasets.review import Review as Review
from fairexplain.datasets.review import Unclear as Unclear
from fairexplain.datasets.review import as_review as as_review
from fairexplain.datasets.review import review_from_bytes as review_from_bytes
from fairexplain.datasets.schema import Column as Column
from fairexplain.datasets.schema import Kind as Kind
from fairexplain.datasets.schema import Level as Level
from fairexplain.datasets.schema import describe as describe
from fairexplain.datasets.schema import kind_of as kind_of
from fairexplain.datasets.schema import levels_in as levels_in
from fairexplain.fairness.proxies import suggest_proxies as suggest_proxies
from fairexplain.models.files import SUFFIX as SUFFIX
from fairexplain.models.files import ModelFile as ModelFile
from fairexplain.models.files import checked_file as checked_file
from fairexplain.models.files import model_to_bytes as model_to_bytes
from fairexplain.models.files import read_model as read_model
from fairexplain.models.wrapped import WrappedModel as WrappedModel
from fairexplain.recourse.compiler import announce_compiling_with
from fairexplain.recourse.consensus import Consensus as Consensus
from fairexplain.recourse.panel import Panel as Panel
from fairexplain.recourse.ranking import Ranking as Ranking
from fairexplain.recourse.request import Request as Request
from fairexplain.recourse.rules import Move as Move
from fairexplain.recourse.rules import Rule as Rule
from fairexplain.search.ranking import rank as rank
from fairexplain.search.ranking import recommended as recommended
from fairexplain.search.spec import DEFAULT_MODELS as DEFAULT_MODELS
from fairexplain.search.spec import Spec as Spec
from fairexplain.workspace.faults import StorageError as StorageError
