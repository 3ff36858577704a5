import os

from misinfo_cli.io.files import scratch
from misinfo_cli.io.files.scratch import scratch_folder


def test_a_sweep_takes_only_old_folders_that_no_run_holds(tmp_path):
    dead, young, foreign = (
        tmp_path / name for name in (f"{scratch._PREFIX}a", f"{scratch._PREFIX}b", ".misinfo-far-c")
    )
    with scratch_folder(tmp_path) as live:
        for folder in (dead, young, foreign):
            folder.mkdir()
        for folder in (dead, foreign, live.parent):
            os.utime(folder, (0, 0))
        scratch._sweep.cache_clear()
        with scratch_folder(tmp_path):
            assert live.is_dir()
    assert set(tmp_path.iterdir()) == {young, foreign}
