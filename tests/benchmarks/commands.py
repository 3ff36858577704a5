"""Commands on a small and a large input: the command line, the Python API and the plain way.

    python -m tests.benchmarks.commands [small|large] [WORD...]

WORDs choose the commands that hold one of them, also among those that take minutes and are
otherwise left out. `predict`, `explain` and `estimate` need their `train`.
"""

import re
import shlex
import sys
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from tests.benchmarks.inputs import write_inputs
from tests.benchmarks.timing import ROOT, measure, row

#: The modules that the calls below name by their last part.
MODULES = [
    *("misinfo_cli.api", "misinfo_cli.hatecrime", "misinfo_cli.io.tables.output"),
    "misinfo_cli.networks.distill.distill",
    *(f"tests.benchmarks.plain_{name}" for name in ("posts", "studies", "hatecrime")),
]
T5 = "google-t5/t5-small", "translate English to German: "
CLAIMS = ROOT / "examples" / "claims" / "theories.csv"
#: Reading libraries from a cold disk can double a short job, so its three ways each run twice.
REPEAT_UNDER_SECONDS = 5


@dataclass(frozen=True)
class Job:
    """`api` and `plain` are Python; `plain` may instead be options for the command itself."""

    name: str
    command: str
    api: str
    plain: str
    #: A module without which there is no plain way.
    needs: str = "pandas"
    #: Whether it takes minutes.
    slow: bool = False


def study_job(study, verb, path, method="stack", **more):
    model, function = f"{study}.{method}", {"explain": "reasons"}.get(verb, verb)
    arguments, call = {
        "features": (path, f"'{path}'"),
        "train": (f"{path} --method {method} -o {model}", f"'{path}', method='{method}'"),
        "evaluate": (f"{path} --method {method}", f"'{path}', methods='{method}'"),
    }.get(verb, (f"{model} {path}", f"'{model}', '{path}'"))
    plain = f"plain_studies.{verb.replace('estimate', 'predict')}('{study}', '{path}')"
    name = f"`{study} {verb}`" + ("" if method == "stack" else f", {method}")
    return Job(
        name, f"{study} {verb} {arguments}", f"api.{function}('{study}', {call})", plain, **more
    )


JOBS = [
    Job(
        "`posts convert`",
        "posts convert takedown.csv -o a.csv",
        "output.write_table(api.read_posts('takedown.csv'), 'c.csv')",
        "plain_posts.convert('takedown.csv', 'b.csv')",
    ),
    Job(
        "`posts inspect`",
        "posts inspect new.csv",
        "api.inspect('new.csv')",
        "plain_posts.inspect('new.csv')",
    ),
    Job(
        "`posts match`",
        f"posts match some.csv --claims {CLAIMS}",
        f"api.match('some.csv', '{CLAIMS}', jobs=0)",
        f"plain_posts.match('some.csv', '{CLAIMS}')",
    ),
    Job(
        "`hkfake filter`",
        "hkfake filter takedown.csv --seeds seeds.txt",
        "api.filter_posts('takedown.csv', 'seeds.txt')",
        "plain_posts.filter_posts('takedown.csv', 'b.csv')",
    ),
    Job(
        "`hkfake sample`",
        "hkfake sample new.csv -n 50 --labels sheet.csv",
        "api.sample('hkfake', 'new.csv', 50, labels='sheet.csv')",
        "plain_studies.sample('new.csv', 'sheet.csv', 50)",
    ),
    study_job("hkfake", "train", "posts.csv"),
    study_job("hkfake", "predict", "new.csv"),
    study_job("hkfake", "explain", "some.csv"),
    study_job("hkfake", "estimate", "new.csv"),
    Job(
        "`pan-profile features`, style",
        "pan-profile features pan.csv --groups style",
        "api.features('pan-profile', 'pan.csv', groups='style')",
        "plain_studies.features('pan-profile', 'pan.csv')",
    ),
    *(study_job("pan-profile", verb, "pan.csv") for verb in ("train", "evaluate", "predict")),
    Job(
        "`score`",
        "score guesses.csv truth.csv",
        "api.score('guesses.csv', 'truth.csv')",
        "plain_posts.score('guesses.csv', 'truth.csv')",
    ),
    Job(
        "`hatecrime crimes`",
        "hatecrime crimes incidents.csv",
        "hatecrime.weekly_counts(hatecrime.read_crimes('incidents.csv'))",
        "plain_hatecrime.crimes('incidents.csv')",
    ),
    Job(
        "`hatecrime test --no-cnn`",
        "hatecrime test weekly.csv searches.csv --no-cnn",
        "hatecrime.sound_test('weekly.csv', 'searches.csv', cnn=False)",
        "plain_hatecrime.links('weekly.csv', 'searches.csv')",
    ),
    Job(
        "`hatecrime forecast`",
        "hatecrime forecast weekly.csv searches.csv",
        "hatecrime.forecast_crimes('weekly.csv', 'searches.csv')",
        "plain_hatecrime.forecast('weekly.csv', 'searches.csv')",
    ),
    Job(
        "`hatecrime trends show`",
        "hatecrime trends show --store store",
        "hatecrime.read_searches('store')",
        "plain_hatecrime.trends('downloads')",
    ),
    Job(
        "`hkfake clouds`",
        "hkfake clouds new.csv -o a.png",
        "api.word_counts('new.csv', picture='b.png')",
        "plain_posts.clouds('new.csv')",
    ),
    study_job("hkfake", "features", "posts.csv", needs="en_core_web_sm", slow=True),
    Job(
        "`hatecrime test`, with the CNN",
        "hatecrime test weekly.csv cnn.csv --lags 2",
        "hatecrime.sound_test('weekly.csv', 'cnn.csv', [2], training=hatecrime.Training(jobs=0))",
        "--engine keras",
        "keras",
        slow=True,
    ),
    Job(
        "`hatecrime models`",
        "hatecrime models series.csv",
        "hatecrime.compare_models('series.csv')",
        "--engine keras",
        "keras",
        slow=True,
    ),
    Job(
        "`hkfake translate`",
        f"hkfake translate few.csv --lang en --model {T5[0]} --prefix '{T5[1]}'",
        f"api.translate('few.csv', model='{T5[0]}', prefix='{T5[1]}', languages='en')",
        f"plain_posts.translate('few.csv', *{T5})",
        slow=True,
    ),
    Job(
        "`models distill`",
        "models distill lessons.csv --idioms idioms.txt --pairs {pairs} -o a.onnx",
        "distill.distill(next(api.read_posts('lessons.csv'))['text'], ['Wake up!'], "
        "answers={pairs}, jobs=0)",
        "plain_posts.ask_bart('lessons.csv', {pairs})",
        slow=True,
    ),
]


def python(call):
    """A shell command that makes the call, after importing only what it names."""
    named = (module.rsplit(".", 1) for module in MODULES)
    lines = [
        f"from {package} import {name}"
        for package, name in named
        if re.search(rf"\b{name}\.", call)
    ]
    return shlex.join(["python", "-c", "; ".join([*lines, call])])


def run(job, folder, pairs):
    """The cells of one size: seconds of the three ways, and the ratio."""

    def cost(command):
        return measure(command.replace("{pairs}", str(pairs)), folder)

    command = f"misinfo {job.command} -q"
    ways = [
        command,
        python(job.api),
        f"{command} {job.plain}" if job.plain[0] == "-" else python(job.plain),
    ]
    costs = list(map(cost, ways))
    if sum(each.wall for each in costs) < REPEAT_UNDER_SECONDS:
        costs = list(map(min, costs, map(cost, ways), strict=True))
    return [
        " / ".join(f"{each.wall:.1f}" for each in costs),
        f"{costs[2].wall / costs[0].wall:.1f}",
    ]


def rows(words=()):
    """The table, a row at a time."""
    sizes = [size for size in ("small", "large") if size in words] or ["small", "large"]
    words = [word for word in words if word not in sizes]
    yield [
        "command",
        *(cell for size in sizes for cell in (f"{size}: CLI / Python / plain, s", "ratio")),
    ]
    yield ["---"] * (1 + 2 * len(sizes))
    with tempfile.TemporaryDirectory() as scratch:
        pairs = {}
        for size in sizes:
            (folder := Path(scratch, size)).mkdir()
            pairs[folder] = write_inputs(folder, size == "large")["pairs for BART"]
            measure("misinfo hatecrime trends import downloads --store store -q", folder)
        for job in JOBS:
            wanted = any(word in job.command for word in words) if words else not job.slow
            if wanted and find_spec(job.needs):
                yield [
                    job.name,
                    *(cell for folder in pairs for cell in run(job, folder, pairs[folder])),
                ]


if __name__ == "__main__":
    for cells in rows(sys.argv[1:]):
        row(*cells)
