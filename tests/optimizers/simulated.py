"""Simulated scores of 26 wordings, in which documents, pairs and wordings each have a lean of their own."""

import numpy as np
from scipy.special import expit

from benchmarks.replay import Scores


def simulated_scores(seed, *, documents=20, pairs=15, lean=1.2, spread=0.8, by_document=0.4, noise=0.4):
    random, count = np.random.default_rng(seed), documents * pairs
    leans = random.normal(lean, spread, (26, 1, 1))
    leans[0] = lean
    of_documents = random.normal(0, by_document, (1, documents, 1))
    of_documents = of_documents + random.normal(0, by_document / 2, (26, documents, 1))
    quality = random.normal(0, 1, (1, count, 1)) * [1, -1] * random.lognormal(0, 0.25, (26, 1, 1))
    log_odds = leans + of_documents.repeat(pairs, axis=1) + quality + random.normal(0, 0.5, (1, count, 2))
    first = expit(log_odds + random.normal(0, noise, (26, count, 2)))
    return Scores(np.stack([first, 1 - first], axis=3), [str(row // pairs) for row in range(count)])
