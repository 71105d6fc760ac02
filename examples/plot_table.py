"""Draw k-means' clusters of handwritten digits against the true digits.

The data ships with scikit-learn: Optical Recognition of Handwritten Digits, by E. Alpaydin,
from the UCI Machine Learning Repository.

    python examples/plot_table.py [FILE]
"""

import sys

from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

from fastnmi import ContingencyTable

images, digits = load_digits(return_X_y=True)
clusters = KMeans(n_clusters=12, n_init=10, random_state=0).fit_predict(images)

table = ContingencyTable(digits, clusters)
ax = table.plot()
ax.set(
    title=f"k-means on handwritten digits: NMI {table.score('nmi'):.2f}",
    xlabel="cluster",
    ylabel="digit",
)
path = sys.argv[1] if len(sys.argv) > 1 else "digits.png"
ax.figure.savefig(path, dpi=100)
print(f"Saved {path}")
