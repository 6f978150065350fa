"""Store a little of everything in the current formats: python -m tests.workspace.make_format"""

import json
import os
import shutil
import tempfile
from pathlib import Path

import fairexplain as fx
from fairexplain.workspace.migrations import MIGRATIONS
from fairexplain.workspace.store import Workspace
from tests.search.people import applicants


def main(folder):
    folder.mkdir(parents=True)  # fails if it exists: a released format is never made again
    data = applicants(300)
    study = fx.optimize(data, sensitive=["sex"], models=["logistic", "mlp"], trials=2, workers=1)
    study.choose(0, reason="The simplest")
    model, people = study.model(0), study.rows("test")
    fx.export_study(study, folder / "study.fxstudy")
    fx.save_model(model, folder / "model.skops")
    cohort = fx.explain_all(model, people, data=data, actionable=["income"], keep=True)
    expected = {
        "study": study.id,
        "model": fx.add_model(model, data, name="Brought"),
        "cohort": cohort.id,
        "balanced_accuracy": study.candidates["balanced_accuracy"].tolist(),
        "decisions": model.predict(people).tolist(),
        "statuses": cohort.people["status"].tolist(),
    }
    saved = fx.open_model(expected["model"])
    saved.update(actionable=[fx.Action("income", direction="up")], costs={"income": 2})
    fx.explain_all(saved, keep=True)
    expected["settings"] = saved.settings.model_dump(mode="json")
    young = fx.Knockout("age < 22", "Too young")
    policy = fx.wrap(model, threshold=0.5, refer=0.4, knockouts=[young])
    lender = fx.open_model(fx.add_model(policy, data, name="With a policy"))
    lender.update(knockouts=[young, fx.Knockout("role == 'ward'", "A ward", confirmed=True)])
    fx.save_model(lender, folder / "policy.skops")
    run = fx.explain_all(policy, people, data=data, actionable=["income"], keep=True)
    expected["policy"] = {
        "model": lender.id,
        "words": lender.rule_in_words,
        "decisions": lender.predict(people).tolist(),
        "cohort": run.id,
        "statuses": run.people["status"].tolist(),
    }
    search = fx.alternatives(lender, sensitive=["sex"], tilt=True, trials=1, workers=1)
    search.choose(last := len(search.candidates) - 1)
    fx.export_study(search, folder / "alternatives.fxstudy")
    fx.save_model(search.model(last), folder / "alternative.txt")
    expected["alternatives"] = {
        "study": search.id,
        "decisions": search.model(last).predict(people).tolist(),
        "confirmation": search.confirmation().to_dict("list"),
    }
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
    with Workspace.open().write() as db:
        db.execute(
            "UPDATE studies SET spec = json_set(spec, '$.trials', 3) WHERE id = ?", [study.id]
        )
        db.execute("UPDATE jobs SET host = '', pid = 0, born = 0")
        db.execute(
            "UPDATE jobs SET state = 'running' WHERE subject = ?", [study.id]
        )  # as if killed
    shutil.copy(Workspace.open().database, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["FAIREXPLAIN_HOME"] = home
        main(Path(__file__).parent / "formats" / str(len(MIGRATIONS)))
