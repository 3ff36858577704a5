"""Time the paper's grid on the fast engine and in plain Keras. Needs the tensorflow extra.

    python -m tests.benchmarks.hatecrime_speed [--fits 5] [--grid]

By default a few of the grid's fits run on each side, one after another on one thread, after a
warm-up. `--grid` times the real command on 36 terms, permutations and start-up included, on every
core and with an empty cache; Keras then takes most of an hour on two cores.
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from misinfo_cli.hatecrime.forecasting import cnn, keras_cnn
from misinfo_cli.hatecrime.forecasting.windows import split_windows
from misinfo_cli.hatecrime.inference.predictors import DEFAULT_LAGS
from tests.benchmarks.inputs import crimes_and_searches


def some_fits(counts: pd.Series, searches: pd.DataFrame, number: int) -> dict[str, float]:
    cells = [(searches.iloc[:, n % searches.shape[1]], DEFAULT_LAGS[n % 5]) for n in range(number)]
    splits = [split_windows(counts, "paper", *cell) for cell in cells]
    warm_up = split_windows(counts[:60], "paper")
    seconds = {}
    for name, engine in (("fast", cnn), ("keras", keras_cnn)):
        with threadpool_limits(1):
            engine.forecast(warm_up.learn, warm_up.stop, warm_up.score.inputs, 0)
            clock, processor = time.perf_counter(), time.process_time()
            errors = [s.mae(engine.forecast(s.learn, s.stop, s.score.inputs, 0)) for s in splits]
        seconds[name] = (time.perf_counter() - clock) / number
        print(
            f"{name:<6}{seconds[name]:7.2f} s a fit "
            f"({(time.process_time() - processor) / number:.2f} s of CPU), "
            f"mean MAE {np.mean(errors):.2f}"
        )
    return seconds


def whole_grid(counts: pd.Series, searches: pd.DataFrame) -> dict[str, float]:
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        counts.to_csv(Path(folder, "crimes.csv"))
        searches.to_csv(Path(folder, "searches.csv"))
        for engine in ("fast", "keras"):
            command = [str(Path(sys.executable).with_name("misinfo")), "hatecrime", "test"]
            command += ["crimes.csv", "searches.csv", "--protocol", "paper", "--engine", engine]
            clock = time.perf_counter()
            environment = os.environ | {"MISINFO_CACHE": folder}
            subprocess.run([*command, "-qo", "out.csv"], cwd=folder, env=environment, check=True)
            elapsed, table = time.perf_counter() - clock, pd.read_csv(Path(folder, "out.csv"))
            # The engines differ by chance in how many cells earn permutations.
            fits = 1 + len(table) + 3 * table["permuted_mae"].count()
            seconds[engine] = elapsed / fits
            print(f"{engine:<6}{elapsed:8.1f} s for {fits} fits, mean MAE {table.mae.mean():.2f}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fits", type=int, default=5, help="fits on each side")
    parser.add_argument("--grid", action="store_true", help="the whole grid, through the command")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    study = crimes_and_searches()
    seconds = whole_grid(*study) if options.grid else some_fits(*study, options.fits)
    print(
        f"The fast engine is {seconds['keras'] / seconds['fast']:.1f} times as fast (target: 10)."
    )


if __name__ == "__main__":
    main()
