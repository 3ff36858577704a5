import pytest

from misinfo_cli.core.errors import with_flags


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Give `label_column=`.", "Give --label-column."),
        ('Give `date_order="dmy"` or `jobs=2`.', "Give --date-order dmy or --jobs 2."),
        ("`judge_all=True`, `cnn=False`", "--judge-all, --no-cnn"),
        ("`start='9 June'`", "--from '9 June'"),
        ("Run `misinfo demo` with `a` = b.", "Run `misinfo demo` with `a` = b."),
    ],
)
def test_parameters_become_flags(message, shown):
    assert with_flags(message) == shown
