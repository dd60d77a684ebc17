"""Rendering, against scikit-learn's exporters and Graphviz. Needs the `dot` program.

Both sides start from the same fitted model and render every node. Body text is 18.75 pixels high in treeviz's PNG
(12 px at 150 dpi), and 18.67 in the peers' (14 pt at 96 dpi).
"""

import io
import subprocess
import sys
import tempfile
from functools import partial

from harness import TREEVIZ_EXECUTABLE, make_process_job, measure_best_times, print_comparison, print_header
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text, plot_tree
from workloads import fit_full_regressor

import treeviz

PEER_DPI = 96


def fit_classifier(n_nodes):
    X, y = make_classification(60_000, 20, n_informative=12, n_classes=3, flip_y=0.2, random_state=n_nodes)
    return DecisionTreeClassifier(max_leaf_nodes=(n_nodes + 1) // 2, random_state=0).fit(X, y)


def export_dot(model):
    return export_graphviz(model, filled=True, rounded=True)


def render_with_graphviz(output_format, model):
    command = ["dot", f"-T{output_format}"]
    return subprocess.run(command, input=export_dot(model).encode(), capture_output=True, check=True).stdout


def render_with_plot_tree(image_size, model):
    figure = FigureCanvasAgg(Figure(figsize=[pixels / PEER_DPI for pixels in image_size], dpi=PEER_DPI)).figure
    plot_tree(model, filled=True, rounded=True, fontsize=14, ax=figure.add_axes((0, 0, 1, 1)))
    figure.savefig(io.BytesIO(), format="png")


def compare_full_trees(small_model):
    medium_model, large_model = fit_classifier(1023), fit_classifier(8001)
    regressor, _, _ = fit_full_regressor(8001)
    graphviz = "`export_graphviz` + `dot`"
    render_svg, render_png, render_pdf = (partial(render_with_graphviz, name) for name in ("svg", "png", "pdf"))
    plot_png = partial(render_with_plot_tree, Image.open(io.BytesIO(render_png(small_model))).size)
    export_full_text = partial(export_text, max_depth=1000)
    for job, peer, render_with_peer, render_with_treeviz, model, goal in (
        ("SVG, 1,023 nodes", graphviz, render_svg, treeviz.to_svg, medium_model, 5),
        ("SVG, 8,001 nodes", graphviz, render_svg, treeviz.to_svg, large_model, 30),
        ("PNG, 255 nodes", graphviz, render_png, treeviz.to_png, small_model, 3),
        ("PNG, 255 nodes", "`plot_tree` + `savefig`", plot_png, treeviz.to_png, small_model, 10),
        ("PDF, 255 nodes", graphviz, render_pdf, treeviz.to_pdf, small_model, 2),
        ("DOT, 8,001 nodes", "`export_graphviz`", export_dot, treeviz.to_dot, large_model, 2),
        ("Text, 8,001 nodes", "`export_text`", export_full_text, treeviz.to_text, large_model, 2),
        ("Text, 8,001 nodes, regression", "`export_text`", export_full_text, treeviz.to_text, regressor, 2),
    ):
        times = measure_best_times(partial(render_with_peer, model), partial(render_with_treeviz, model, depth="all"))
        print_comparison(job, peer, *times, goal)


def compare_tree_sizes():
    trees = [treeviz.load(fit_full_regressor(n_nodes)[0]) for n_nodes in (1001, 1_000_001)]
    for format_name, render in (("SVG", treeviz.to_svg), ("PNG", treeviz.to_png)):
        times = measure_best_times(*(partial(render, tree) for tree in trees))
        print_comparison(f"Default {format_name}, 1,000,001 nodes", "treeviz at 1,001 nodes", *times, goal=1 / 3)


def compare_startup(model):
    with tempfile.TemporaryDirectory() as directory:
        treeviz.save(model, f"{directory}/tree.json")
        import_time, help_time, draw_time = measure_best_times(
            make_process_job(sys.executable, "-c", "import sklearn.tree"),
            make_process_job(TREEVIZ_EXECUTABLE, "--help"),
            make_process_job(TREEVIZ_EXECUTABLE, "draw", f"{directory}/tree.json", "-o", f"{directory}/t.png"),
        )
    print_comparison("`treeviz --help`", "`import sklearn.tree`", import_time, help_time, goal=8)
    print_comparison("`treeviz draw tree.json -o t.png`", "`import sklearn.tree`", import_time, draw_time, goal=3)


def main():
    small_model = fit_classifier(255)
    print_header()
    compare_full_trees(small_model)
    compare_tree_sizes()
    compare_startup(small_model)


if __name__ == "__main__":
    main()
