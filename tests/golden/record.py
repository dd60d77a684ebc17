"""Record golden outputs.

    python tests/golden/record.py --update       # rewrite the files that test_golden.py compares with
    python tests/golden/record.py DIRECTORY      # every format of every case, to compare two commits with diff -r

Pages are recorded as Chromium renders them, because their source includes the scripts' comments.
"""

import argparse
import io
import shutil
import sys
import tempfile
import warnings
from contextlib import chdir
from functools import partial
from pathlib import Path

import matplotlib
from click.testing import CliRunner
from matplotlib import pyplot

import treeviz
from treeviz.cli.main import main as cli

sys.path.insert(0, str(Path(__file__).parent.parent))
from golden import cases

COMMANDS = {
    "fit": "fit table.csv --target outcome --max-depth 3 --row 3",
    "draw": "draw tree.json --data table.csv --target outcome --format svg",
    "explain": "explain tree.json --data table.csv --row 1 --format json",
    "rules": "rules tree.json --sort lift --format csv",
    "arithmetic": "arithmetic tree.json",
    "predict": "predict tree.json table.csv",
    "evaluate": "evaluate tree.json table.csv",
    "sweep": "sweep table.csv --target outcome --values 1,2,3",
}


def render_plot(plot, *args):
    buffer = io.BytesIO()
    plot(*args).figure.savefig(buffer, format="png", dpi=50)
    pyplot.close("all")
    return buffer.getvalue()


def make_all_outputs(case):
    model, row = case.model, case.row
    outputs = cases.make_text_outputs(case) | {
        "tree.png": partial(treeviz.to_png, model, row=row, dpi=72),
        "tree.pdf": partial(treeviz.to_pdf, model, row=row, theme="print"),
        "dark.svg": partial(treeviz.to_svg, model, theme="dark", orientation="left-right", depth=2, charts=False),
        "fields.svg": partial(treeviz.to_svg, model, fields=["id", "counts", "gain", "mix"], row=row, path_only=True),
        "pruned.svg": partial(treeviz.to_svg, model, show_pruned=True),
        "ascii.txt": partial(treeviz.to_text, model, ascii=True, depth="all"),
        "tree.json": partial(treeviz.to_json, model, row=row),
        "reloaded.svg": lambda: treeviz.to_svg(treeviz.to_json(model)),
        "model.py.txt": partial(treeviz.to_python, model),
        "model.js.txt": partial(treeviz.to_javascript, model),
        "explain_table.txt": lambda: treeviz.explain_table(model, case.X[:20]).to_csv(),
        "arithmetic.txt": lambda: str(treeviz.arithmetic(model)),
        "evaluation.txt": lambda: str(treeviz.evaluate(model, case.X, case.y)),
        "pruning_path.txt": lambda: repr(tuple(treeviz.pruning_path(model))),
        "predictions.txt": lambda: repr(model.predict(case.X).tolist()),
    }
    for dialect in ("sqlite", "postgresql", "spark"):
        outputs[f"{dialect}.sql"] = partial(treeviz.to_sql, model, dialect=dialect, leaf=True)
    return outputs


def make_plot_outputs(case):
    names = ("plot", "plot_importance", "plot_leaves", "plot_pruning", "plot_gain", "plot_regions")
    outputs = {f"{name}.png": partial(render_plot, getattr(treeviz, name), case.model) for name in names}
    for name in ("plot_confusion", "plot_predictions"):
        outputs[f"{name}.png"] = partial(render_plot, getattr(treeviz, name), case.model, case.X, case.y)
    return outputs


def write_outputs(outputs, output_directory):
    output_directory.mkdir(parents=True, exist_ok=True)
    for file_name, render in outputs.items():
        try:
            content = render()
        except treeviz.TreevizError:
            content = "TreevizError"
        (output_directory / file_name).write_bytes(content.encode() if isinstance(content, str) else content)


def record_pages(case, page, output_directory):
    for name, render in {"explorer": treeviz.to_html, "report": treeviz.report}.items():
        page.goto("about:blank")
        page.set_content(render(case.model, row=case.row))
        page.wait_for_function("!document.querySelector('.treeviz-figure:has(.treeviz-data):not([data-ready])')")
        (output_directory / f"{name}.txt").write_text(page.inner_text("body"), "utf-8")
        page.screenshot(path=output_directory / f"{name}.png", full_page=True, animations="disabled")


def record_commands(output_directory):
    X, score = cases.make_customers()
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        X.assign(outcome=cases.discretize_score(score)).to_csv("table.csv", index=False)
        treeviz.save(treeviz.fit("table.csv", "outcome", max_depth=3), "tree.json")
        results = {name: CliRunner().invoke(cli, command, catch_exceptions=False) for name, command in COMMANDS.items()}
    outputs = {f"{name}.txt": f"exit code {result.exit_code}\n{result.stdout}" for name, result in results.items()}
    write_outputs({name: partial(str, text) for name, text in outputs.items()}, output_directory)


def record_all_cases(output_directory, skip_slow):
    case_factories = cases.make_portable_cases() | cases.make_library_cases()
    all_cases = {name: make_case() for name, make_case in case_factories.items()}
    for name, case in all_cases.items():
        write_outputs(make_all_outputs(case), output_directory / "formats" / name)
    record_commands(output_directory / "formats" / "commands")
    if skip_slow:
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name in ("binary", "multiway", "regression", "dict_spec", "pruned", "deep", "lightgbm", "xgboost_member"):
            write_outputs(make_plot_outputs(all_cases[name]), output_directory / "pages" / name)
            record_pages(all_cases[name], page, output_directory / "pages" / name)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    destination = parser.add_mutually_exclusive_group(required=True)
    destination.add_argument("output_directory", type=Path, nargs="?")
    destination.add_argument("--update", action="store_true")
    parser.add_argument("--skip-slow", action="store_true", help="omit pages and matplotlib plots")
    arguments = parser.parse_args()
    matplotlib.use("agg")
    warnings.simplefilter("ignore")
    if not arguments.update:
        record_all_cases(arguments.output_directory.resolve(), arguments.skip_slow)
        return
    for name, make_case in cases.make_portable_cases().items():
        write_outputs(cases.make_text_outputs(make_case()), Path(__file__).parent / "expected" / name)


if __name__ == "__main__":
    main()
