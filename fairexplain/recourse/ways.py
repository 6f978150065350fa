"""What a letter may say of an answer: no more than this, which a job can also store."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from fairexplain.recourse.ranking import Ranking


@dataclass(frozen=True)
class Ways:
    status: str
    #: Up to three options that really differ, each with its ranges.
    sentences: list[str]
    #: Whether the first takes the least effort, by proof.
    is_least: bool
    has_more: bool

    @classmethod
    def of(cls, ranking: Ranking) -> Ways:
        answer, codebook = ranking.answer, ranking.answer.codebook
        labels = {str(name): codebook.spoken(name) for name in answer.kinds}
        spoken = codebook.model_copy(update={"labels": codebook.labels | labels})
        sentences = [answer.advice(option, spoken) for option in ranking.featured]
        return cls(
            answer.status, sentences, ranking.least_proved, len(answer.rows) > len(sentences)
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Ways:
        return cls(**json.loads(text))
