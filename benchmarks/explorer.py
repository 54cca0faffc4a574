"""Latency of rule queries, and of the explorer in headless Chromium.

python benchmarks/explorer.py MODEL SENTENCES
"""

import argparse
import shutil
import statistics
import threading
import time
from itertools import islice
from typing import Any

from playwright.sync_api import sync_playwright

import synmt
from synmt.grammar.model import RuleModel
from synmt.runtime.files import read_lines
from synmt.view.explorer import create_app, create_server, warm_up

QUERIES: list[dict[str, Any]] = [
    {"source": "listening"},
    {"source": "the"},
    {"target": "を"},
    {"label": "VP", "gaps": 2, "min_count": 5},
    {"label": "VP", "reorders": True},
    {"source": "the", "sort": "score"},
    {},
    {"sort": "score"},
    {"reorders": True},
]
REPEATS = 5

# From the last keystroke to the first frame after the trees are in the page.
TYPE_AND_WAIT = """(sentence) => new Promise((resolve) => {
  const field = document.querySelector("input"), start = performance.now();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    if (!document.querySelector("#trees svg")) resolve(null);
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  }).observe(document.body, { childList: true });
  field.value = sentence;
  field.dispatchEvent(new InputEvent("input", { bubbles: true }));
})"""


def query_milliseconds(model: RuleModel, query: dict[str, Any]) -> float:
    start = time.perf_counter()
    list(model.rules(**query).page(1))
    return 1000 * (time.perf_counter() - start)


def time_queries(path: str) -> None:
    synmt.load(path).rules(QUERIES[0]["source"], reorders=True)  # Loads the kernel.
    print("Milliseconds to a query's first page: on a model just loaded, and the median after.")
    for query in QUERIES:
        model = synmt.load(path)
        first, *later = (query_milliseconds(model, query) for _ in range(1 + REPEATS))
        found = len(model.rules(**query))
        print(f"{first:6.0f} {statistics.median(later):6.0f} {found:>11,} rules  {query}")


def time_pages(model: RuleModel, sentences: list[str]) -> None:
    warm_up(model)
    with create_server(create_app(model), 0) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"http://{server.host}:{server.port}/")
        times = [page.evaluate(TYPE_AND_WAIT, sentence) for sentence in sentences]
        server.shutdown()
    words = statistics.mean(len(sentence.split()) for sentence in sentences)
    print(f"\nMilliseconds from keystroke to trees, {len(times)} sentences of {words:.1f} words:")
    median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"first {times[0]:.0f}, median {median:.0f}, 95% {high:.0f}, most {max(times):.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("sentences", help="a file of source sentences")
    parser.add_argument("--count", type=int, default=50, help="how many of them to type")
    arguments = parser.parse_args()
    time_queries(arguments.model)
    sentences = list(islice(read_lines(arguments.sentences), arguments.count))
    time_pages(synmt.load(arguments.model), sentences)


if __name__ == "__main__":
    main()
