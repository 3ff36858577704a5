"""The source keeps the shape that CONTRIBUTING.md describes."""

import ast
import inspect
import re
from collections import Counter
from pathlib import Path

import misinfo_cli
from misinfo_cli import api
from misinfo_cli.api import posts as api_posts
from misinfo_cli.cli import posts as cli_posts
from misinfo_cli.io.posts.stream import GROUP

SOURCE = Path(misinfo_cli.__file__).parent
MODULES = [path for path in SOURCE.rglob("*.py") if path.name != "__init__.py"]


def test_a_folder_fits_in_the_head():
    sizes = Counter(path.parent.name for path in MODULES if path.parent.parent == SOURCE)
    sizes += Counter(str(path.parent) for path in MODULES if path.parent.parent != SOURCE)
    assert {folder: size for folder, size in sizes.items() if size > 16} == {}


def test_a_class_name_has_one_meaning():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in MODULES)
    names = Counter(
        node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_every_function_shows_its_signature():
    functions = [found for name in api.__all__ if callable(found := getattr(api, name))]
    assert len(functions) > 30
    assert all(str(inspect.signature(function)).startswith("(") for function in functions)


def test_the_recipe_for_a_command_works(misinfo, monkeypatch):
    guide = (SOURCE.parent / "CONTRIBUTING.md").read_text(encoding="utf-8")
    [recipe] = re.findall(r"```python\n(.*?)```", guide, re.S)
    monkeypatch.setattr(cli_posts.app, "registered_commands", [])
    names = vars(api_posts) | vars(cli_posts) | {"GROUP": GROUP}
    exec(recipe, names)
    monkeypatch.setattr(api, "lengths", names["lengths"], raising=False)
    rows = "ID;Tweet;Event\n1;Four;Flood \n1;Four;Flood \n2;Sixsix;flood\n3;;fire\n4;No;fire\n"
    result = misinfo("posts", "lengths", "-", "--by", "event", stdin=rows)
    assert result.out == "Event,length\nFlood,5\nfire,2\n"
    assert "Left out 2 posts: 1 duplicates; 1 without text." in result.err
