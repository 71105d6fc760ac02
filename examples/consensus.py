"""Consensus clustering: find the partition with the highest mean NMI to an ensemble.

The ensemble is k-means runs on scikit-learn's handwritten digits (E. Alpaydin and C. Kaynak, UCI
Machine Learning Repository). Each run sees half of the images and half of the pixels. Greedy
moves reach a local maximum, so the search starts several times and keeps the best.

Needs scikit-learn. Run it with `python examples/consensus.py`.
"""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

import fastnmi

N_CLUSTERS, N_RUNS, N_STARTS = 10, 40, 5


def weak_clustering(images, rng):
    """Labels for a random half of the images, and NaN for the rest."""
    n_images, n_pixels = images.shape
    seen = rng.choice(n_images, n_images // 2, replace=False)
    pixels = rng.choice(n_pixels, n_pixels // 2, replace=False)
    labels = np.full(n_images, np.nan)
    model = KMeans(N_CLUSTERS, random_state=rng.integers(2**31))
    labels[seen] = model.fit_predict(images[np.ix_(seen, pixels)])
    return labels


def climb(scorer, rng):
    """Move each item to its best cluster, until no move raises the score."""
    improved = True
    while improved:
        improved = False
        for item in rng.permutation(scorer.n_items):
            gains = scorer.deltas(item)
            best = gains.argmax()
            if gains[best] > 0:
                scorer.move(item, best)
                improved = True
    return scorer


def main():
    rng = np.random.default_rng(0)
    images, digits = load_digits(return_X_y=True)
    ensemble = [weak_clustering(images, rng) for _ in range(N_RUNS)]

    scorers = [
        fastnmi.MoveScorer(ensemble, start, n_clusters=N_CLUSTERS, missing="omit")
        for start in rng.integers(0, N_CLUSTERS, (N_STARTS, len(images)))
    ]
    best = max((climb(scorer, rng) for scorer in scorers), key=lambda scorer: scorer.score)

    runs = [fastnmi.nmi(digits, labels, missing="omit") for labels in ensemble]
    print(f"Mean NMI of the consensus to the {N_RUNS} runs: {best.score:.3f}")
    print("NMI to the true digits, which the search never saw:")
    print(f"  average run  {np.mean(runs):.3f}")
    print(f"  best run     {max(runs):.3f}")
    print(f"  consensus    {fastnmi.nmi(digits, best.labels):.3f}")


if __name__ == "__main__":
    main()
