"""The scene in the library: what a program that imports s2v waits for."""

import importlib

from benchmarks.commands.job import Stopwatch, serve


def calling(job, stopwatch):
    rows = job.read("rows")
    queries = job.read("queries")
    with stopwatch.timing("import s2v; Sentence2Vec()"):
        s2v = importlib.import_module("s2v")
        model = s2v.Sentence2Vec(job.model)
        model.get_vector(queries[0])  # a model may load some of its parts at their first use
    with stopwatch.timing("Sentence2Vec.encode"):
        vectors = model.encode(rows)
    assert len(vectors) == len(rows)
    for query, row in zip(queries, rows, strict=False):
        with stopwatch.timing("Sentence2Vec.similarity"):
            model.similarity(query, row)

    if not job.can_run("s2v.Corpus", hasattr(s2v, "Corpus")):
        return
    with stopwatch.timing("Corpus()"):
        corpus = s2v.Corpus(rows, model=job.model)
    for query in queries:
        with stopwatch.timing("Corpus.search"):
            matches = corpus.search(query, min_score=-1)
        assert matches


SCENES = {"library": calling}


def run(job):
    stopwatch = Stopwatch()
    for scene in job.chosen(SCENES):
        scene(job, stopwatch)
    return stopwatch.results()


if __name__ == "__main__":
    serve(run)
