"""The tasks, flags, settings, files and pages that the manual names must exist."""

import functools
import inspect
import re
import subprocess
import tomllib

import pytest

import cuda.core
from ci.docs.markup import fields_of
from support.manual import PAGES, ROOT, blocks_of, prose_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
MANIFEST = tomllib.loads((ROOT / "pixi.toml").read_text())
TASKS = {
    name: task.get("cmd", "")
    for table in (MANIFEST, *MANIFEST["feature"].values())
    for name, task in table.get("tasks", {}).items()
}
PIXI_RUN = re.compile(r"pixi run (?:-e (?P<environment>\S+) )?(?P<task>[a-z][\w-]*)(?P<rest>.*)")
PROGRAM = re.compile(r"python -m ((?:ci\.|cuda\.|generator)[\w.]*)|python .*?([a-z][\w/]*\.py)\b")
READERS_OWN = " script.py", "/test_scale.py"
FOLDERS = [ROOT, ROOT / "cuda_bindings", ROOT / "cuda_emulator", *(ROOT / "examples").glob("*/")]


def commands_of(page):
    scripts = [block.code for block in blocks_of(page) if block.language == "sh"]
    lines = "".join(scripts).replace("\\\n", "").splitlines()
    return [line.partition(" #")[0] for line in lines] + re.findall(r"`(.+?)`", prose_of(page))


def source_of(module, script):
    stem = module.replace(".", "/")
    names = [script] if script else [f"{stem}.py", f"{stem}/__main__.py"]
    paths = [folder / name for folder in FOLDERS for name in names]
    return "".join(path.read_text() for path in paths if path.is_file())


def faults_of(command):
    if command.endswith(READERS_OWN):
        return
    program = command
    if run := PIXI_RUN.search(command):
        if run["environment"] and run["environment"] not in MANIFEST["environments"]:
            yield f"no environment {run['environment']}"
        if run["task"] not in (*TASKS, "python", "pytest"):
            yield f"no task {run['task']}"
        program, command = TASKS.get(run["task"], command), run["rest"]
    sources = [source_of(*found) for found in PROGRAM.findall(program)]
    if not all(sources):
        yield f"no program for {program}"
    if "pytest" in program or program == "ci/test":
        sources = [(ROOT / "tests/conftest.py").read_text()]
    if "setup.py" in program:  # its flags are setuptools' own
        return
    for flag in re.findall(r"(?<!\S)--[\w-]+", command) if sources else []:
        if f'"{flag}"' not in "".join(sources):
            yield f"no flag {flag}"


@each_page
def test_commands_name_real_tasks_and_flags(page):
    assert [fault for command in commands_of(page) for fault in faults_of(command)] == []
    for block in blocks_of(page):
        if block.language == "sh":
            subprocess.run(["bash", "-n"], input=block.code, text=True, check=True)


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("ci/pixi run bulid", "no task bulid"),
        ("ci/pixi run -e cu11 build", "no environment cu11"),
        ("ci/pixi run publish --dry file:///x", "no flag --dry"),
        ("python -m cuda.bindings --yaml", "no flag --yaml"),
        ("python examples/absent.py", "no program for python examples/absent.py"),
    ],
)
def test_a_wrong_command_is_noticed(command, fault):
    assert list(faults_of(command)) == [fault]


def test_every_task_is_described():
    manual = "".join(page.read_text() for page in PAGES)
    assert [task for task in TASKS if not re.search(rf"(`|pixi run ){task}[` \n]", manual)] == []


@functools.cache
def product_source():
    folders = "build_support", "ci", "cuda_bindings", "cuda_core", "recipes"
    files = [path for folder in folders for path in (ROOT / folder).rglob("*")]
    return "".join(f.read_text() for f in files if f.suffix in (".py", ".pyx", ".pxi", ".yaml"))


@each_page
def test_settings_and_files_exist(page):
    settings = re.findall(r"\bCUDA_PYTHON_\w*[A-Z]\b", page.read_text())
    settings = [name for name in settings if not name.endswith("_LIBRARY")]  # made from a table
    assert [name for name in settings if name not in product_source()] == []
    folders = "|".join(re.escape(path.name) for path in ROOT.iterdir() if path.is_dir())
    paths = re.findall(rf"`((?!build/|dist/)(?:{folders})/[\w./-]*)`", prose_of(page))
    paths += re.findall(r"\]\((\.\./[^)#]+)", prose_of(page))
    assert [path for path in paths if not (ROOT / path.removeprefix("../")).exists()] == []


def test_yaml_blocks_are_valid():
    yaml = pytest.importorskip("yaml")
    blocks = [block for page in PAGES for block in blocks_of(page) if block.language == "yaml"]
    assert blocks and all(isinstance(yaml.safe_load(b.code), (dict, list)) for b in blocks)


def test_the_index_lists_every_page():
    listed = re.findall(r"^- \[.+?\]\(([\w-]+\.md)\)", (ROOT / "docs/index.md").read_text(), re.M)
    assert sorted([*listed, "index.md"]) == sorted(path.name for path in ROOT.glob("docs/*.md"))


def test_every_variable_of_the_packages_is_described():
    read = {
        name
        for path in ROOT.glob("cuda_*/cuda/**/*.p[yx]*")
        if path.suffix != ".pyc"
        for name in re.findall(r'"(CUDA_PYTHON_\w+)"', path.read_text())
    }
    assert "CUDA_PYTHON_DEVICE" in read
    page = (ROOT / "docs/environment.md").read_text()
    assert [name for name in read if f"`{name}`" not in page and "_LIBRARY" not in name] == []


@pytest.mark.parametrize("name", ["ProgramOptions", "LinkerOptions"])
def test_the_table_of_options_says_what_help_does(name):
    fields = fields_of(inspect.getdoc(getattr(cuda.core, name)))
    rows = "".join(f"| {names} | {text} |\n" for names, text in fields.items())
    table = f"## {name}\n\n| Option | Effect |\n|---|---|\n{rows}\n"
    assert table in (ROOT / "docs/compiler-options.md").read_text(), f"It should be:\n{table}"
