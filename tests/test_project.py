"""The layout, the manual, and each way to install."""

import graphlib
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

LIBRARY = [
    "base",
    "simd",
    "linalg",
    "optim",
    "engine",
    "model",
    "options",
    "train",
    "choose",
    "study",
    "io",
    "api",
]
PROGRAMS = ["terminal", "table", "plot", "export", "cli"]
FIRST_OUTPUT = "0.479425539 0.877582562\n"
PLAIN = "-Dtests=disabled -Dmpi=disabled"


def includes_of(source):
    return re.findall(r'#include "(\w+/\w+)\.h"', source.read_text())


def test_folders_include_only_those_above(root):
    for part, order in (("library", LIBRARY), ("programs", PROGRAMS)):
        assert {p.name for p in (root / "src" / part).iterdir() if p.is_dir()} == set(order)
        for place, folder in enumerate(order):
            for source in (root / "src" / part / folder).rglob("*.[ch]"):
                used = {name.split("/")[0] for name in includes_of(source)}
                assert used <= set(order[: place + 1]), source
                sees_blas = re.search(r"<(cblas|lapacke)\.h>", source.read_text())
                assert folder == "linalg" or not sees_blas, source
    for source in (root / "src/bindings").rglob("*.[ch]"):
        assert not includes_of(source), source
    for source in (root / "bench").glob("*.[ch]"):
        assert {name.split("/")[0] for name in includes_of(source)} <= set(PROGRAMS), source
    assert re.findall(r'#include "(.*)"', (root / "bench/reference.c").read_text()) == [
        "reference.h"
    ]


def assert_no_circle(needs):
    assert len(needs) > 50
    graphlib.TopologicalSorter({name: used - {name} for name, used in needs.items()}).prepare()


def test_no_files_include_each_other_in_a_circle(root):
    """A source file and its header count as one."""
    needs = {}
    for source in root.glob("src/*/*/*.[ch]"):
        needs.setdefault(f"{source.parent.name}/{source.stem}", set()).update(includes_of(source))
    assert_no_circle(needs)


def test_no_files_call_each_other_in_a_circle(build, root, shell):
    def symbols(flag, path):
        return shell(f"nm -g {flag} --format=just-symbols {path}").split()

    sources = {f"{s.parent.name}_{s.name}" for s in root.glob("src/*/*/*.c")}
    objects = [
        path
        for path in build.glob("src/**/*.c.o")
        if any(f"{path.parent.parent.name}_{path.stem}".endswith(source) for source in sources)
    ]
    owners = {name: path for path in objects for name in symbols("--defined-only", path)}
    assert_no_circle({p: {owners[n] for n in symbols("-u", p) if n in owners} for p in objects})


def test_the_library_keeps_to_itself(build, shell):
    library = build / "src/libbendfit.so"
    exported = shell(f"nm -D --defined-only --format=just-symbols {library}").split()
    assert "bendfit_fit" in exported
    assert all(name.startswith("bendfit_") for name in exported)
    used = {n.split("@")[0] for n in shell(f"nm -D -u --format=just-symbols {library}").split()}
    assert not used & {"printf", "fprintf", "puts", "exit", "abort", "rand", "setlocale", "malloc"}
    assert not any(name.startswith(("MPI_", "g_")) for name in used)


def test_the_manual_lists_every_flag_and_function(bendfit, root):
    commands = (root / "docs/commands.md").read_text()
    for command in re.findall(r"^  (\w+) ", bendfit("--help").stdout, re.MULTILINE):
        for flag in re.findall(
            r"^  (?:-\w, )?(--[\w-]+)", bendfit(command, "--help").stdout, re.MULTILINE
        ):
            assert re.search(f"{flag}\\b", commands), flag
    functions = set(re.findall(r"\b(bendfit_\w+)\(", (root / "include/bendfit.h").read_text()))
    assert {name for name in functions if name not in (root / "docs/library.md").read_text()} <= {
        "bendfit_progress_callback",
        "bendfit_sum_callback",
    }


def test_the_manuals_links_lead_somewhere(root):
    for page in [root / "README.md", *(root / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), f"{page}: {target}"


def test_the_readmes_commands_and_code(root, shell):
    readme = (root / "README.md").read_text()
    first, second = re.findall(r"```sh\n(.*?)```", readme, re.DOTALL)[0].splitlines()
    assert second.startswith("./run test")
    assert "linear rmse" in shell(first, cwd=root)
    assert (root / "docs/examples/first.c").read_text() in readme


def test_the_guides_commands(bendfit, root, shell):
    shutil.copytree(root / "docs/examples", "docs/examples")
    blocks = re.findall(r"```sh\n(.*?)```", (root / "docs/guide.md").read_text(), re.DOTALL)
    path = f"{bendfit.path.parent}:{os.environ['PATH']}"
    printed = shell("set -e\n" + "".join(blocks), env={**os.environ, "PATH": path})
    bore = float(re.search(r"^bore (\S+)$", printed, re.MULTILINE)[1])
    assert 90 * 6**1.75 / bore**4.75 + 40 * 6**2 / bore**5 == pytest.approx(10, abs=0.002)


@pytest.fixture
def repository(root, shell, tmp_path):
    """The work tree as a git repository of its own, so that uncommitted changes count."""
    shell(
        f"mkdir origin && (cd {root} && git ls-files -coz --exclude-standard | "
        "tar c --null --ignore-failed-read -T -) | tar x -C origin"
    )
    shell(
        "git init -q && git add -A && git -c user.name=t -c user.email=t@t commit -qm all",
        cwd="origin",
    )
    return tmp_path / "origin"


def test_the_archive_installs_for_every_kind_of_consumer(repository, root, shell, tmp_path):
    shell(f"meson setup staging {repository} {PLAIN} && meson dist -C staging --no-tests")
    shell("tar xf staging/meson-dist/*.tar.xz")
    prefix, examples = tmp_path / "prefix", root / "docs/examples"
    shell(f"meson setup made bendfit-*/ {PLAIN} --prefix={prefix} --libdir=lib")
    shell("meson install -C made")
    assert "libbendfit.so.1" in shell(f"readelf -d {prefix}/lib/libbendfit.so")
    assert "--learning-rate" in (prefix / "share/man/man1/bendfit.1").read_text()
    assert "rmse" in shell(f"{prefix}/bin/bendfit fit {examples}/throws.csv --model linear")

    def consumer(command):
        return shell(
            command,
            env={
                **os.environ,
                "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
                "LD_LIBRARY_PATH": f"{prefix}/lib",
            },
        )

    flags, strict = (
        "$(pkg-config --cflags --libs bendfit) -lm && ./a.out",
        "-Wall -Wextra -pedantic -Werror",
    )
    assert consumer(f"cc -std=c99 {strict} {examples}/first.c {flags}") == FIRST_OUTPUT
    assert consumer(f"cc -std=c99 {strict} {examples}/newton.c {flags}") == "temperature 612.50\n"
    module = "$(pkg-config --variable=fortran_module bendfit)"
    assert (
        consumer(f"gfortran -std=f2018 {strict} {module} {examples}/newton.f90 {flags}")
        == "temperature 612.50\n"
    )
    Path("main.cpp").write_text("#include <bendfit.h>\nint main() { return !bendfit_version(); }\n")
    consumer(f"c++ -std=c++11 {strict} main.cpp {flags}")
    static = "$(pkg-config --cflags --static --libs bendfit | sed s/-lbendfit/-l:libbendfit.a/)"
    assert consumer(f"cc {examples}/first.c {static} && LD_LIBRARY_PATH= ./a.out") == FIRST_OUTPUT
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(user C)\nfind_package(PkgConfig REQUIRED)\n"
        "pkg_check_modules(BENDFIT REQUIRED IMPORTED_TARGET bendfit)\n"
        f"add_executable(first {examples}/first.c)\n"
        "target_link_libraries(first PkgConfig::BENDFIT m)\n"
    )
    assert consumer("cmake -B cmade >&2 && cmake --build cmade >&2 && cmade/first") == FIRST_OUTPUT


def test_a_meson_subproject(repository, root, shell):
    Path("user/subprojects").mkdir(parents=True)
    Path("user/subprojects/bendfit.wrap").write_text(
        f"[wrap-git]\nurl = file://{repository}\nrevision = head\n"
        "[provide]\ndependency_names = bendfit\n"
    )
    shutil.copy(root / "docs/examples/first.c", "user")
    Path("user/meson.build").write_text(
        "project('user', 'c')\n"
        "executable('first', 'first.c', link_args: '-lm', dependencies: dependency('bendfit'))\n"
    )
    shell("meson setup made user --force-fallback-for=bendfit && ninja -C made")
    assert shell("made/first") == FIRST_OUTPUT


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_pip(repository, root, shell, route):
    pip = f"{sys.executable} -m pip"
    if route == "wheel":
        shell(f"{pip} wheel --no-deps -w wheels {repository}")
    shell(
        f"{pip} install --no-deps --target site "
        + ("wheels/*.whl" if route == "wheel" else f"git+file://{repository}")
    )
    assert {path.name.split("-")[0] for path in Path("site").iterdir()} == {"bendfit"}
    assert "/site/bendfit/" in shell(
        f"PYTHONPATH=site {sys.executable} -c 'import bendfit; print(bendfit.__file__)'"
    )
    assert "value [0.5]" in shell(f"PYTHONPATH=site {sys.executable} {root}/docs/examples/first.py")
