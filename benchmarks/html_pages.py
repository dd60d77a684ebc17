"""The HTML viewer: writing a page against supertree, and opening a large tree against a small one in Chromium.

Needs Playwright and the `chromium` program. supertree needs scikit-learn 1.7, so pass the interpreter of a virtual
environment that has both, and IPython: python benchmarks/html_pages.py OTHER/bin/python
"""

import json
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import format_goal, measure_best_times, print_comparison, print_header
from playwright.sync_api import sync_playwright
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier
from workloads import fit_full_regressor

import treeviz

N_BROWSER_RUNS = 5
SUPERTREE_SCRIPT = """
import json, os, sys, time, numpy
from sklearn.tree import DecisionTreeClassifier
from supertree import SuperTree
os.chdir(sys.argv[1])
X, y = numpy.load("X.npy"), numpy.load("y.npy")
model = DecisionTreeClassifier(max_leaf_nodes=16, random_state=0).fit(X, y)
times = []
for _ in range(3):
    start_time = time.perf_counter()
    SuperTree(model, X, y, [f"x{index}" for index in range(20)], list("abc")).save_html("supertree.html")
    times.append(time.perf_counter() - start_time)
print(json.dumps(min(times)))
"""
RECORD_READY_TIME = """new MutationObserver(() => window.readyTime ??= performance.now())
    .observe(document, {subtree: true, attributeFilter: ["data-ready"]})"""
GET_OPEN_SECONDS = "Math.max(readyTime, performance.getEntriesByType('navigation')[0].loadEventStart) / 1000"
# Expands one path down to its leaf, at 150 ms per click, and returns the mean time per node.
MEASURE_EXPAND_SECONDS = """async () => {
    const viewer = document.querySelector(".treeviz-figure").explorerState;
    const times = [];
    let node = viewer.visibleNodes.findLast(visibleNode => visibleNode.hiddenCount)?.node;
    while (node !== undefined && !viewer.isLeaf(node)) {
        await new Promise(resolve => setTimeout(resolve, 150));
        const startTime = performance.now();
        await viewer.toggleNode(node);
        document.body.getBoundingClientRect();
        times.push(performance.now() - startTime);
        const {descendantCount} = viewer.tree;
        node = viewer.tree.getChildren(node).toSorted((a, b) => descendantCount[b] - descendantCount[a])[0];
    }
    return times.reduce((sum, time) => sum + time) / times.length / 1000;
}"""


def measure_in_browser(browser, path):
    """Return the best times until the page at `path` is loaded and ready, and for expanding a node."""
    open_times, expand_times = [], []
    for _ in range(N_BROWSER_RUNS):
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.add_init_script(RECORD_READY_TIME)
        page.goto(path.as_uri())
        page.wait_for_selector("[data-ready]")
        open_times.append(page.evaluate(GET_OPEN_SECONDS))
        expand_times.append(page.evaluate(MEASURE_EXPAND_SECONDS))
        page.close()
    return min(open_times), min(expand_times)


def compare_with_supertree(directory, peer_interpreter):
    """Print the times to write a page, and return a sentence on the file sizes."""
    X, y = make_classification(20_000, 20, n_informative=10, n_classes=3, flip_y=0.05, random_state=0)
    np.save(directory / "X.npy", X)
    np.save(directory / "y.npy", y)
    model = DecisionTreeClassifier(max_leaf_nodes=16, random_state=0).fit(X, y)
    process = subprocess.run([peer_interpreter, "-c", SUPERTREE_SCRIPT, directory], check=True, capture_output=True)
    peer_time = json.loads(process.stdout.splitlines()[-1])
    (treeviz_time,) = measure_best_times(partial(treeviz.save, model, directory / "treeviz.html", X=X, y=y))
    print_comparison("Write a page, 31 nodes on 20,000 rows", "supertree", peer_time, treeviz_time, goal=100)
    peer_size, treeviz_size = ((directory / name).stat().st_size for name in ("supertree.html", "treeviz.html"))
    ratio = peer_size / treeviz_size
    return (
        f"The 31-node page is {treeviz_size / 1e3:,.0f} kB and supertree's {peer_size / 1e3:,.0f} kB: "
        f"{ratio:.0f} times smaller (goal {format_goal(20, ratio >= 20)})."
    )


def compare_tree_sizes(directory):
    """Print the times to write and use a small and a large page, and return a sentence on the file sizes."""
    paths = [directory / "small.html", directory / "large.html"]
    trees = [treeviz.load(*fit_full_regressor(n_nodes)) for n_nodes in (1001, 1_000_001)]
    write_times = [measure_best_times(partial(treeviz.save, tree, path))[0] for tree, path in zip(trees, paths)]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-sandbox"])
        open_times, expand_times = zip(*(measure_in_browser(browser, path) for path in paths))
    peer = "treeviz at 1,001 nodes"
    print_comparison("Write a page, 1,000,001 nodes", peer, *write_times)
    print_comparison("Open it", peer, *open_times, goal=1 / 5)
    print_comparison("Unfold a node", peer, *expand_times, goal=1 / 2)
    small_mb, large_mb = (path.stat().st_size / 1e6 for path in paths)
    return (
        f"The 1,000,001-node page is {large_mb:.1f} MB (goal {format_goal(25, large_mb < 25)}), "
        f"and the 1,001-node one {small_mb:.1f} MB."
    )


def main():
    print_header()
    with tempfile.TemporaryDirectory() as directory:
        peer_sizes = compare_with_supertree(Path(directory), sys.argv[1])
        tree_sizes = compare_tree_sizes(Path(directory))
    print(f"\n{peer_sizes} {tree_sizes}")


if __name__ == "__main__":
    main()
