"""Rank a sweep of clusterings against the truth, and draw how much they agree with each other.

The data are the handwritten digits that ship with scikit-learn. Writes sweep.png.
"""

import matplotlib.pyplot as plt
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import load_digits

import fastnmi

images, digits = load_digits(return_X_y=True)
methods = {
    "k-means": lambda k: KMeans(k, n_init=3, random_state=0),
    "Ward": lambda k: AgglomerativeClustering(k, linkage="ward"),
    "complete": lambda k: AgglomerativeClustering(k, linkage="complete"),
}
sweep = {
    f"{name}, k = {k}": method(k).fit_predict(images)
    for name, method in methods.items()
    for k in (2, 5, 10, 15, 20, 40)
}
names = list(sweep)

# NMI alone would favour the runs with more clusters.
scores = fastnmi.score_many(digits, sweep, ["ami", "nmi"])
print(f"{'':18}  AMI    NMI")
for i in scores["ami"].argsort()[::-1]:
    print(f"{names[i]:18} {scores['ami'][i]:.3f}  {scores['nmi'][i]:.3f}")

figure, ax = plt.subplots(figsize=(8, 7), layout="constrained")
figure.colorbar(ax.imshow(fastnmi.pairwise(sweep), vmin=0, vmax=1), label="NMI", shrink=0.8)
ax.set_xticks(range(len(names)), names, rotation=90)
ax.set_yticks(range(len(names)), names)
figure.savefig("sweep.png", bbox_inches="tight")
print("Wrote sweep.png")
