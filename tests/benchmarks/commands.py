"""Every command on a small and a large input: the command line, the Python API and the plain way.

    python -m tests.benchmarks.commands [small|large] [WORD...]

WORDs choose the commands that hold one of them; `predict` and `explain` need their `train`.
"""

import filecmp
import shlex
import sys
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from tests.benchmarks.inputs import write_inputs
from tests.benchmarks.timing import measure, row

#: The modules that the calls below name by their last part.
MODULES = [
    *("api", "io.cache", "io.selection", "io.output", "engine.inspection"),
    *("studies.hashtag_filter", "report.clouds", "report.demo"),
    *("text.frequencies", "text.translation", "text.translation_local"),
    *("text.distill", "text.inventory"),
    *("hatecrime.crimes", "hatecrime.pairing", "hatecrime.models", "hatecrime.links"),
    *("hatecrime.forecast", "hatecrime.fits"),
    *("hatecrime.trends.searches", "hatecrime.trends.store", "hatecrime.trends.importing"),
]
PLAIN_MODULES = ["plain_posts", "plain_studies", "plain_hatecrime"]
T5 = "google-t5/t5-small", "translate English to German: "
WEEKLY = "crimes.read_crimes(['weekly.csv'])"
TRAINING = "fits.Training(jobs=0)"
#: Reading libraries from a cold disk can double a short job, so its three ways each run twice.
REPEAT_UNDER_SECONDS = 60


@dataclass(frozen=True)
class Job:
    """`api` and `plain` are Python; `plain` may instead be options for the command itself."""

    command: str
    api: str
    plain: str = ""
    #: A module without which there is no plain way.
    needs: str = "pandas"
    #: Whether the command writes a.csv and the plain way the same bytes in b.csv.
    same: bool = False
    #: A shell command to run before each way.
    before: str = ""


def study_jobs(name, path, method, groups=(), verbs=("train", "evaluate", "predict", "explain")):
    study, model = name.replace("-", "_"), f"{name}.{method}"
    first, loaded = f"api.{study.upper()}", f"api.load_model('{model}'), '{path}'"
    chosen = f"--method {method}" + f" --groups {','.join(groups)}" * bool(groups)
    options = f"groups={list(groups) or None}"
    ways = {
        "train": (
            f"{path} {chosen} -o {model}",
            f"train({first}, '{path}', method='{method}', {options}).save('{model}')",
        ),
        "evaluate": (
            f"{path} {chosen}",
            f"evaluate({first}, '{path}', methods=['{method}'], {options})",
        ),
        "predict": (f"{model} {path}", f"predict({first}, {loaded})"),
        "explain": (f"{model} {path}", f"reasons({first}, {loaded})"),
    }
    for verb in verbs:
        plain = f"plain_studies.{verb}('{study}', '{path}', '{method}')"
        needs = "pandas" if study == "pan_profile" else "en_core_web_sm"
        yield Job(f"{name} {verb} {ways[verb][0]}", f"api.{ways[verb][1]}", plain, needs)


JOBS = [
    Job(
        "posts convert takedown.csv -o a.csv",
        "output.write_table(api.read_posts('takedown.csv'), 'c.csv')",
        "plain_posts.convert('takedown.csv', 'b.csv')",
        same=True,
    ),
    Job(
        "posts inspect posts.csv",
        "inspection.inspect_posts('posts.csv')",
        "plain_posts.inspect('posts.csv')",
    ),
    Job(
        "score guesses.csv truth.csv",
        "api.score('guesses.csv', 'truth.csv')",
        "plain_posts.score('guesses.csv', 'truth.csv')",
    ),
    Job(
        "conspiracy features authors.csv --groups linguistic",
        "api.features(api.CONSPIRACY, 'authors.csv', groups=['linguistic'])",
        "plain_studies.features('conspiracy', 'authors.csv')",
        "en_core_web_sm",
    ),
    # The plain way to emotions and idioms would take a day; `zero_shot` compares those.
    *study_jobs("conspiracy", "authors.csv", "stack", ["linguistic", "feed"]),
    Job(
        "pan-profile features pan.csv --groups style",
        "api.features(api.PAN_PROFILE, 'pan.csv', groups=['style'])",
        "plain_studies.features('pan_profile', 'pan.csv')",
    ),
    *study_jobs("pan-profile", "pan.csv", "ngrams", verbs=["train", "evaluate", "predict"]),
    *study_jobs("pan-profile", "authors.csv", "stack"),
    Job(
        "hkfake filter takedown.csv --seeds seeds.txt",
        "list(hashtag_filter.HashtagFilter(hashtag_filter.read_hashtags('seeds.txt'), 100)"
        ".posts('takedown.csv'))",
        "plain_posts.filter_posts('takedown.csv', 'b.csv')",
    ),
    Job(
        f"hkfake translate few.csv --lang en --model {T5[0]} --prefix '{T5[1]}'",
        "list(translation.translate_posts(api.read_posts('few.csv'), "
        f"translation_local.LocalTranslator(*{T5}, 0), ['en']))",
        f"plain_posts.translate('few.csv', *{T5})",
    ),
    Job(
        "hkfake clouds posts.csv -o a.png",
        "clouds.draw_clouds(frequencies.count_words(api.read_posts('posts.csv')), None, 0)",
        "plain_posts.clouds('posts.csv')",
    ),
    Job(
        "hkfake features posts.csv",
        "api.features(api.HKFAKE, 'posts.csv')",
        "plain_studies.features('hkfake', 'posts.csv')",
        "en_core_web_sm",
    ),
    *study_jobs("hkfake", "posts.csv", "stack"),
    Job(
        "hatecrime crimes incidents.csv",
        "crimes.read_crimes(['incidents.csv']).weekly()",
        "plain_hatecrime.crimes('incidents.csv')",
    ),
    Job(
        "hatecrime models series.csv",
        "models.compare_models(pairing.weekly_counts(crimes.read_crimes(['series.csv'])))",
        "--engine keras",
        "keras",
    ),
    Job(
        "hatecrime test weekly.csv cnn.csv --lags 2",
        f"links.sound_test({WEEKLY}, searches.read_searches(['cnn.csv']), [2], "
        f"training={TRAINING})",
        "--engine keras",
        "keras",
    ),
    Job(
        "hatecrime test weekly.csv searches.csv --no-cnn",
        f"links.sound_test({WEEKLY}, searches.read_searches(['searches.csv']), cnn=False)",
        "plain_hatecrime.links('weekly.csv', 'searches.csv')",
    ),
    Job(
        "hatecrime forecast weekly.csv searches.csv",
        f"forecast.forecast_crimes({WEEKLY}, searches.read_searches(['searches.csv']))",
        "plain_hatecrime.forecast('weekly.csv', 'searches.csv')",
    ),
    Job(
        "hatecrime trends import downloads --store store",
        "importing.import_files(store.Store(Path('store')), ['downloads'])",
        before="rm -rf store",
    ),
    Job(
        "hatecrime trends show --store store",
        "searches.read_searches(['store'])",
        "plain_hatecrime.trends('downloads')",
    ),
    Job("hatecrime trends list --store store", "store.Store(Path('store')).listing()"),
    Job(
        "hatecrime trends remove --store store --term qanon",
        "store.Store(Path('store')).remove(term='qanon')",
        before="misinfo hatecrime trends import downloads --store store -q",
    ),
    Job(
        "models distill lessons.csv --idioms idioms.txt --pairs {pairs} -o a.onnx",
        "distill.distill(next(api.read_posts('lessons.csv'))['text'], ['Wake up!'], "
        "answers={pairs}, jobs=0)",
        "plain_posts.ask_bart('lessons.csv', {pairs})",
    ),
]
#: These take no input.
ONCE = [
    Job("models list", "inventory.list_models()"),
    Job("models download", "inventory.download_models()"),
    Job("cache info", "cache.contents()"),
    Job("cache clear", "cache.clear()"),
    Job("demo", "demo.demo_page(Path('demo'), 0, 0)"),
]


def python(call):
    """A shell command that makes the call, after importing only what it names."""
    modules = [f"misinfo_cli.{name}" for name in MODULES]
    modules += [f"tests.benchmarks.{name}" for name in PLAIN_MODULES]
    named = (module.rsplit(".", 1) for module in modules)
    lines = [f"from {package} import {name}" for package, name in named if f"{name}." in call]
    return shlex.join(["python", "-c", "; ".join(["from pathlib import Path", *lines, call])])


def run(job, size, folder, pairs):
    def cost(command):
        if job.before:
            measure(job.before, folder)
        return measure(command.replace("{pairs}", str(pairs)), folder)

    command = f"misinfo {job.command} -q"
    ways = [command, python(job.api)]
    if job.plain and find_spec(job.needs):
        ways.append(f"{command} {job.plain}" if job.plain[0] == "-" else python(job.plain))
    costs = list(map(cost, ways))
    if sum(each.wall for each in costs) < REPEAT_UNDER_SECONDS:
        costs = list(map(min, costs, map(cost, ways)))
    assert not job.same or filecmp.cmp(folder / "a.csv", folder / "b.csv", shallow=False)
    ours, called, *plain = costs
    compared = (plain[0], f"{plain[0].wall / ours.wall:.1f}") if plain else ("", "")
    row(f"`{job.command}`", size, ours, f"{called.wall:.1f} s", *compared)


def main(words):
    sizes = [size for size in ("small", "large") if size in words] or ["small", "large"]
    words = [word for word in words if word not in sizes] or [""]
    row("command", "input", "CLI", "Python API", "plain", "ratio")
    with tempfile.TemporaryDirectory() as scratch:
        pairs = {}
        for size in sizes:
            Path(scratch, size).mkdir()
            pairs[size] = write_inputs(Path(scratch, size), size == "large")["pairs for BART"]
        for job in [*JOBS, *ONCE]:
            if any(word in job.command for word in words):
                for size in sizes[:1] if job in ONCE else sizes:
                    run(job, size * (job not in ONCE), Path(scratch, size), pairs[size])


if __name__ == "__main__":
    main(sys.argv[1:])
