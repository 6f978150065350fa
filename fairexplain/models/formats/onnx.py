"""ONNX files.

A graph names its outputs as it likes, and calls raw scores "probabilities". So a trial finds what
each one is, and the checked file records that.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import onnx
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fairexplain.errors import FairexplainError, UnusableFile, listing
from fairexplain.models.formats.indices import MISMATCH, OUTSIDE, are_below, require
from fairexplain.models.onnx.graph import (
    STANDARD_DOMAINS,
    Graph,
    Node,
    extract_part,
    parse,
    walk_messages,
)
from fairexplain.models.onnx.model import ANSWERS_KEY, Answers, OnnxModel, are_chances
from fairexplain.models.onnx.runtime import describe_failure, open_session, run_session
from fairexplain.models.onnx.tracing import Trace
from fairexplain.models.onnx.trees import ENSEMBLES, Ensemble, Mode, read_ensemble

#: Large numbers show up a raw score that lies between 0 and 1 for small ones.
_TRIAL_NUMBERS = (0, 1, 2, 30, -30, 1000, -1000, 100_000)
_FROM_PYTHON = "Or score it in a function of your own, and hand that in from Python."


def load(content: bytes) -> Any:
    return OnnxModel(content)


def checked(content: bytes) -> bytes:
    proto = parse(content)
    proto.DiscardUnknownFields()  # a later onnxruntime could act on what is not checked here
    _require_self_contained(proto)
    graph = Graph(proto)
    require(graph.inputs and graph.outputs, "it has no inputs or no outputs")
    names = [
        *(n for node in graph.nodes for n in node.outputs if n),
        *(x.name for x in graph.inputs),
    ]
    require(len(set(names)) == len(names), "two of its tensors have one name")
    for node in graph.nodes:
        if node.op in ENSEMBLES:
            _check_trees(read_ensemble(node))
    answers = _find_answers(proto.SerializeToString(), graph)
    proto.ClearField("metadata_props")
    proto.metadata_props.add(key=ANSWERS_KEY, value=json.dumps(asdict(answers)))
    return bytes(proto.SerializeToString())


def _require_self_contained(proto: Any) -> None:
    """Refuse a file that needs other files or other code, wherever in it that is said."""
    functions = {(f.domain, f.name) for f in proto.functions if f.domain not in STANDARD_DOMAINS}
    require(len(functions) == len(proto.functions), "it defines an operator twice")
    for part in walk_messages(proto):
        if isinstance(part, onnx.TensorProto) and (part.data_location or part.external_data):
            raise FairexplainError(
                "The ONNX file refers to other files for its data, and those are never opened. "
                "Save it as one file: onnx.save(onnx.load(path), 'model.onnx')."
            )
        if isinstance(part, onnx.NodeProto) and (part.domain, part.op_type) not in functions:
            domain = "" if part.domain == "ai.onnx" else part.domain
            if domain not in STANDARD_DOMAINS or not onnx.defs.has(part.op_type, domain):
                name = f"{domain}.{part.op_type}".lstrip(".")[:100]
                raise UnusableFile(
                    f"The ONNX file has the custom operator {name!r}, and only ONNX's own are "
                    f"run. Convert the model without it.",
                    _FROM_PYTHON,
                )


def _check_trees(trees: Ensemble) -> None:
    """A trial reaches only some nodes."""
    size = len(trees.mode)
    by_node = (trees.feature, trees.value, trees.missing_is_true, trees.if_true, trees.if_false)
    require(all(each.shape == (size,) for each in by_node), MISMATCH)
    require(trees.weights.shape == trees.weight_nodes.shape == trees.weight_scores.shape, MISMATCH)
    require(len(trees.base) <= trees.scores and are_below(trees.mode, len(Mode)), MISMATCH)
    forks = np.flatnonzero(trees.mode != Mode.LEAF)
    parents = np.tile(forks, 2)
    children = np.concatenate([trees.if_true[forks], trees.if_false[forks]])
    require(all(are_below(x, size) for x in (children, trees.roots, trees.weight_nodes)), OUTSIDE)
    require(are_below(trees.weight_scores, trees.scores), OUTSIDE)
    require((trees.feature[forks] >= 0).all(), OUTSIDE)
    links = coo_array((np.ones(len(parents)), (parents, children)), shape=(size, size))
    parts = connected_components(links, connection="strong", return_labels=False)
    require(parts == size and (parents != children).all(), "a tree leads back into itself")


def _find_answers(content: bytes, graph: Graph) -> Answers:
    names = _list_outputs(graph)
    outputs = dict(zip(names, _try_out(content, graph, names), strict=True))
    labels = [
        name
        for name, x in outputs.items()
        if x.shape[1] == 1 and (x.dtype.kind != "f" or graph.find_classes(name) is not None)
    ]
    scores = [name for name in outputs if name not in labels]
    if len(labels) > 1 or len(scores) > 1:
        raise UnusableFile(
            f"The ONNX graph has the outputs {listing(graph.outputs)}, and nothing says which one "
            f"decides. Convert it with one label and one output of scores.",
            _FROM_PYTHON,
        )
    label, score = next(iter(labels), None), next(iter(scores), None)
    width = 0 if score is None else outputs[score].shape[1]
    if label is None and width == 1:
        return Answers(score)
    if score is not None and not _are_probabilities(content, graph, score, outputs[score]):
        score = None
    if label is None and score is None:
        raise UnusableFile(
            f"The ONNX graph gives {width:,} values a person, which are not probabilities, and no "
            f"label. Convert it with a last step that gives one of those.",
            _FROM_PYTHON,
        )
    classes = _find_classes(graph, label, outputs.get(label or ""), width)
    if classes is None:
        return Answers(label)
    require(len(set(classes)) == len(classes), "two of its classes have one name")
    return Answers(label, score if len(classes) == width else None, classes)


def _list_outputs(graph: Graph) -> list[str]:
    """Those that depend on the person, with a map or separate columns of scores as one table."""
    names = [name for name in graph.outputs if graph.find_inputs([name])]
    require(names, "its outputs do not depend on its inputs")
    for place, name in enumerate(names):
        if (node := graph.producers.get(name)) and node.op == "ZipMap":
            names[place] = node.inputs[0]
    whole = [graph.find_origin(name, ["Slice"]) for name in names]
    joined = (w if whole.count(w) > 1 else name for name, w in zip(names, whole, strict=True))
    return list(dict.fromkeys(joined))


def _find_classes(
    graph: Graph, label: str | None, given: np.ndarray | None, width: int
) -> list[Any] | None:
    """The classes in the order of the scores, and in the type of the labels that were ``given``."""
    classes = None if label is None else graph.find_classes(label)
    maps = [node.labels for node in graph.nodes if node.op == "ZipMap"]
    if classes is None and len(maps) == 1:
        classes = maps[0]
    chooser = graph.producers.get(graph.find_origin(label or "", ["Cast"]))
    if classes is None and width > 1 and (label is None or (chooser and chooser.op == "ArgMax")):
        classes = np.arange(width)
    if classes is None:
        return None
    if given is not None:
        classes = classes.astype(str if given.dtype == object else given.dtype)
    return list(classes.tolist())


def _are_probabilities(content: bytes, graph: Graph, name: str, scores: np.ndarray) -> bool:
    if scores.dtype.kind != "f" or scores.shape[1] < 2 or np.isnan(scores).all():
        return False
    node = graph.producers.get(graph.find_origin(name, ["Normalizer"]))
    return are_chances(scores) and not (node and _pairs_a_raw_score(content, graph, node))


def _pairs_a_raw_score(content: bytes, graph: Graph, node: Node) -> bool:
    """Whether a classifier gives a raw score beside 1 minus that, as if both were chances."""
    if node.op == "LinearClassifier":
        has_one_score = len(node.attributes.get("intercepts", ())) == 1
    elif node.op == "TreeEnsembleClassifier":
        trees = read_ensemble(node)
        has_one_score = trees.has_one_score_for_two and bool((trees.weights >= 0).all())
        if has_one_score and trees.transform == "NONE":  # as a forest is, whose votes add up to 1
            return bool(trees.base.any() or trees.weights.max() * len(trees.roots) > 1.001)
    else:
        return False
    if not has_one_score:
        return False
    # Some versions of onnxruntime leave out such a classifier's transform.
    proto = parse(content)
    for part in walk_messages(proto):
        if isinstance(part, onnx.AttributeProto) and part.name == "post_transform":
            part.s = b"NONE"
    transformed = _try_out(content, graph, node.outputs[1:])[0]
    raw = _try_out(proto.SerializeToString(), graph, node.outputs[1:])[0]
    return np.array_equal(transformed, raw)


def _try_out(content: bytes, graph: Graph, names: Sequence[str]) -> list[np.ndarray]:
    """These tensors for made-up rows, without those that the graph refuses."""
    try:
        session = open_session(extract_part(content, graph, names))
    except Exception as error:  # onnxruntime's errors have no common class
        raise FairexplainError(
            f"onnxruntime cannot load the ONNX file ({describe_failure(error)}). It is damaged, "
            "or needs a later onnxruntime. Copy or convert it again, or upgrade that."
        ) from None
    levels, answers, failure = Trace(graph).levels, [], ""
    for turn, number in enumerate(_TRIAL_NUMBERS):
        feeds = {}
        for each in graph.inputs:
            known = (levels.get(place) or [number] for place in each.places)
            row = np.array([cells[turn % len(cells)] for cells in known])
            row = row.astype(str).astype(object) if each.dtype.kind == "O" else row
            feeds[each.name] = np.array([row[0] if each.is_vector else row] * 3).astype(each.dtype)
        try:
            answers.append(run_session(session, feeds))
        except Exception as error:  # such as for a level that it does not know
            failure = describe_failure(error)
    require(answers, failure)
    return [np.concatenate(each) for each in zip(*answers, strict=True)]
