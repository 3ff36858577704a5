"""Labelling tools: Label Studio's tasks and Prodigy's answers, as a row for each coder's label.

Today's exports of doccano, and Label Studio's CSV and JSON-MIN, are plain tables already.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from misinfo_cli.io.exports.post import Context, Record, dig
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import find_column

#: The kinds of control that classify a whole text, and not a span of it.
CLASSIFYING = ("choices", "taxonomy", "rating")
_ANSWER = "answer."
_PRODIGY_OWN = ("answer", "accept", "options", "label", "config", "tokens", "spans", "versions")


def label_studio(task: Record, context: Context) -> Iterator[Record]:
    """A task's data with each annotation's answers, in a column `answer.NAME` for each."""
    if not isinstance(task["data"], dict):
        yield task
        return
    data = {"id": task.get("id")} | task["data"]
    # A label that came with the data is not the coders' work.
    data = {"source_label" if name == "label" else name: item for name, item in data.items()}
    annotations = task.get("annotations") or task.get("completions") or []
    done = [each for each in annotations if not each.get("was_cancelled")]
    for annotation in done or [{}]:
        answers: defaultdict[str, list[Any]] = defaultdict(list)
        for result in annotation.get("result") or []:
            if (kind := result.get("type")) in CLASSIFYING and "start" not in result["value"]:
                answer = result["value"][kind]
                answers[result["from_name"]] += answer if isinstance(answer, list) else [answer]
        coder = dig(annotation, "completed_by", "email") or annotation.get("completed_by")
        yield data | {"annotator": coder} | {_ANSWER + n: each for n, each in answers.items()}


def label_studio_csv(cells: pd.DataFrame) -> pd.DataFrame:
    """Its `created_at` is when the label was given, and not when the post was written."""
    return cells.rename(columns={"created_at": "annotation_created_at"})


def old_doccano(example: Record, context: Context) -> Iterator[Record]:
    """Early versions of doccano list each user's labels, and give a label as its number."""
    by_user: defaultdict[Any, list[Any]] = defaultdict(list)
    for annotation in example["annotations"]:
        by_user[annotation.get("user")].append(annotation.get("label"))
    data = {key: item for key, item in example.items() if not key.startswith("annotation")}
    for coder, labels in by_user.items() or [(None, [])]:
        yield data | {"label": labels, "annotator": coder}


def old_doccano_csv(cells: pd.DataFrame) -> pd.DataFrame:
    """Its `user` is the coder, and not the post's author."""
    return cells.drop(columns="annotation_approver").rename(columns={"user": "annotator"})


def prodigy(task: Record, context: Context) -> Iterator[Record]:
    """The options that were chosen, or the label that was asked about: `not LABEL` if rejected."""
    label: Any = None
    if "accept" in task or "options" in task:
        label = task.get("accept") if task["answer"] == "accept" else None
    elif task.get("label") is not None and task["answer"] in ("accept", "reject"):
        label = task["label"] if task["answer"] == "accept" else f"not {task['label']}"
    data = {key: item for key, item in task.items() if key not in _PRODIGY_OWN and key[:1] != "_"}
    # Every coder's answer to one text has the same input hash.
    data.setdefault("id", dig(task, "meta", "id") or task.get("_input_hash"))
    yield data | {"label": label, "annotator": task.get("_annotator_id") or task.get("_session_id")}


def lone_answer(columns: Iterable[str]) -> str | None:
    """The column with the coders' answers, if there is one question, or one called `label`."""
    answers = [name for name in columns if name.startswith(_ANSWER)]
    named = find_column(answers, [_ANSWER + name for name in names.LABEL])
    return answers[0] if len(answers) == 1 else named
