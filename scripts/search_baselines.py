"""Times two common lexical search engines. BenchmarkSearch runs it.

Usage: search_baselines.py CORPUS.json, holding {"documents": [text], "queries": [text]}.
Prints each engine's median milliseconds for the top 100 of a query. Needs `pip install bm25s`.
"""

import json
import re
import sqlite3
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import bm25s

TOP = 100


def median_ms(search: Callable[[str], object], queries: list[str]) -> float:
    search(queries[0])
    timings: list[float] = []
    for query in queries:
        start = time.perf_counter()
        search(query)
        timings.append(1000 * (time.perf_counter() - start))
    return statistics.median(timings)


def fts5(documents: list[str]) -> Callable[[str], object]:
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE precedents USING fts5(body)")
    database.executemany("INSERT INTO precedents VALUES (?)", ((document,) for document in documents))
    database.execute("INSERT INTO precedents(precedents) VALUES ('optimize')")
    stopwords = set(bm25s.stopwords.STOPWORDS_EN_PLUS)

    def search(query: str) -> object:
        words = set(re.findall(r"[^\W_]{2,}", query.lower())) - stopwords
        match = " OR ".join(f'"{word}"' for word in words)
        return database.execute("SELECT rowid FROM precedents(?) ORDER BY rank LIMIT ?", (match, TOP)).fetchall()

    return search


def bm25_package(documents: list[str]) -> Callable[[str], object]:
    engine = bm25s.BM25()
    engine.index(bm25s.tokenize(documents, show_progress=False), show_progress=False)
    top = min(TOP, len(documents))
    return lambda query: engine.retrieve(bm25s.tokenize(query, show_progress=False), k=top, show_progress=False)


if __name__ == "__main__":
    corpus: dict[str, list[str]] = json.loads(Path(sys.argv[1]).read_text())
    print(*(median_ms(build(corpus["documents"]), corpus["queries"]) for build in (fts5, bm25_package)))
