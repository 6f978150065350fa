"""An ONNX file's graph as plain values: its inputs, its constants and its steps."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairexplain.errors import FairexplainError

STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
#: Operators that give the values of their first input, in the same order.
RESHAPING = ("Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze")
CLASSIFIERS = ("LinearClassifier", "TreeEnsembleClassifier", "SVMClassifier")
#: The types of tensor that a table can fill, by their numbers in ONNX.
DTYPES = {1: "f4", 11: "f8", 2: "u1", 3: "i1", 4: "u2", 5: "i2", 6: "i4", 7: "i8", 8: "O", 9: "?"}
_MOST_COLUMNS = 100_000


@dataclass(frozen=True)
class Input:
    name: str
    #: Text is of the dtype ``object``.
    dtype: np.dtype
    #: The positions of its columns among those of all inputs.
    places: range
    is_vector: bool
    takes_one_row: bool


@dataclass(frozen=True, eq=False)
class Node:
    #: The operator. One that the file defines as a function has its domain in front.
    op: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    #: Lists and tensors are arrays, and text is decoded.
    attributes: Mapping[str, Any]
    #: Its inputs, and every name that its subgraphs read.
    reads: Collection[str]

    @property
    def labels(self) -> np.ndarray | None:
        """The classes of a classifier or a ZipMap."""
        lists = (each for name, each in self.attributes.items() if name.startswith("classlabels_"))
        return next((each for each in lists if len(each)), None)


class Graph:
    """What is needed of a ``ModelProto``, which is not kept."""

    def __init__(self, proto: Any) -> None:
        from onnx.numpy_helper import to_array

        graph = proto.graph
        self.nodes = [*map(_read_node, graph.node)]
        self.producers = {name: node for node in self.nodes for name in node.outputs if name}
        self.outputs = [each.name for each in graph.output]
        self.constants = {each.name: to_array(each) for each in graph.initializer}
        for node in self.nodes:
            if node.op == "Constant" and "value" in node.attributes:
                self.constants[node.outputs[0]] = node.attributes["value"]
        stored = {*self.constants, *(each.values.name for each in graph.sparse_initializer)}
        self.inputs: list[Input] = []
        self.width = 0
        for each in graph.input:
            if each.name not in stored:
                self.inputs.append(_read_input(each, self.width))
                self.width = self.inputs[-1].places.stop
        if self.width > _MOST_COLUMNS:
            raise FairexplainError(
                f"The ONNX graph takes {self.width:,} columns, and the limit is {_MOST_COLUMNS:,}."
            )

    def find_needed(self, wanted: Collection[str]) -> set[str]:
        """The names of these tensors, and of all that they are computed from."""
        needed, waiting = set[str](), list(wanted)
        while waiting:
            if (name := waiting.pop()) not in needed:
                needed.add(name)
                waiting += self.producers[name].reads if name in self.producers else ()
        return needed

    def find_inputs(self, wanted: Collection[str]) -> list[Input]:
        """The inputs that these tensors are computed from."""
        needed = self.find_needed(wanted)
        return [each for each in self.inputs if each.name in needed]

    def find_origin(self, name: str, passing: Collection[str] = ()) -> str:
        """The tensor behind any steps that change no value, or are among the ``passing``."""
        for _ in self.nodes:
            node = self.producers.get(name)
            if node is None or not (node.op in passing or self._changes_nothing(node)):
                break
            name = node.inputs[0]
        return name

    def find_classes(self, label: str) -> np.ndarray | None:
        """The values that an output of labels can take, in the order of their scores."""
        origin = self.find_origin(label, ["Cast"])
        node = self.producers.get(origin)
        if node is None or origin != node.outputs[0]:
            return None
        if node.op in ("ArrayFeatureExtractor", "Gather") and node.inputs[0] in self.constants:
            return self.constants[node.inputs[0]].ravel()
        return node.labels if node.op in CLASSIFIERS else None

    def holds_doubles(self, name: str) -> bool:
        """Whether a tensor that steps on single columns give is of float64."""
        while name not in self.constants and (node := self.producers.get(name)):
            if node.op == "Cast":
                return DTYPES.get(node.attributes["to"]) == "f8"
            if node.op in ("LabelEncoder", "OneHotEncoder", "Scaler", "ArgMax"):
                return np.asarray(node.attributes.get("values_tensor", 0)).dtype == np.float64
            name = node.inputs[1 if node.op == "Where" else 0]
        given: dict[str, Any] = {each.name: each for each in self.inputs} | self.constants
        return bool(given[name].dtype == np.float64)

    def holds_only(self, name: str, number: float) -> bool:
        """Whether a tensor is a constant of this one number."""
        constant = self.constants.get(name)
        return constant is not None and constant.size == 1 and constant.item() == number

    def _changes_nothing(self, node: Node) -> bool:
        if node.op == "Cast":
            return DTYPES.get(node.attributes["to"]) in ("f4", "f8")
        if node.op in ("Mul", "Div"):
            return self.holds_only(node.inputs[1], 1)
        return node.op in RESHAPING or (node.op == "Concat" and len(node.inputs) == 1)


def parse(content: bytes) -> Any:
    """The ``ModelProto``. This opens no other file, whatever the content refers to."""
    from onnx import ModelProto

    return ModelProto.FromString(content)


def extract_part(content: bytes, graph: Graph, wanted: Sequence[str]) -> bytes:
    """The file of just the steps that compute these tensors, which are then its outputs."""
    proto, needed = parse(content), graph.find_needed(wanted)
    own = proto.graph
    nodes = [node for node in own.node if not needed.isdisjoint(filter(None, node.output))]
    inputs = [each for each in own.input if each.name in needed]
    # Converters declare some types and shapes wrongly, so onnxruntime is left to infer them.
    for field in ("node", "input", "output", "value_info"):
        own.ClearField(field)
    own.node.extend(nodes)
    own.input.extend(inputs)
    for name in wanted:
        own.output.add(name=name)
    return bytes(proto.SerializeToString())


def walk_messages(message: Any) -> Iterator[Any]:
    """A protobuf message and every one within it, at any depth."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from walk_messages(part)


def _read_node(node: Any) -> Node:
    op = node.op_type if node.domain in STANDARD_DOMAINS else f"{node.domain}.{node.op_type}"
    attributes = {each.name: _read_attribute(each) for each in node.attribute}
    reads = set(node.input)
    for part in walk_messages(node):
        if part.DESCRIPTOR.name == "GraphProto":
            reads.update(name for inner in part.node for name in inner.input)
            reads.update(each.name for each in part.output)
    return Node(op, list(node.input), list(node.output), attributes, reads - {""})


def _read_attribute(attribute: Any) -> Any:
    from onnx.numpy_helper import to_array

    match attribute.type:
        case attribute.FLOAT:
            return attribute.f
        case attribute.INT:
            return attribute.i
        case attribute.STRING:
            return attribute.s.decode()
        case attribute.FLOATS:
            return np.array(attribute.floats, dtype=np.float32)
        case attribute.INTS:
            return np.array(attribute.ints, dtype=np.int64)
        case attribute.STRINGS:
            return np.array([each.decode() for each in attribute.strings], dtype=object)
        case attribute.TENSOR:
            return to_array(attribute.t)
    return None


def _read_input(declared: Any, start: int) -> Input:
    tensor = declared.type.tensor_type
    sizes = [each.dim_value for each in tensor.shape.dim]  # 0 where the size is left open
    width = sizes[1] if len(sizes) == 2 else 1
    if tensor.elem_type not in DTYPES or len(sizes) not in (1, 2) or sizes[0] > 1 or width < 1:
        raise FairexplainError(
            f"A table cannot fill the ONNX graph's input {declared.name!r}. Convert the model "
            "again, with inputs of numbers or text that have any number of rows and a fixed "
            "number of columns, such as FloatTensorType([None, 12])."
        )
    dtype, places = np.dtype(DTYPES[tensor.elem_type]), range(start, start + width)
    return Input(declared.name, dtype, places, len(sizes) == 1, sizes[0] == 1)
