"""Score k-means on the handwritten digits that ship with scikit-learn."""

from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

import fastnmi

images, digits = load_digits(return_X_y=True)
clusters = KMeans(n_clusters=10, n_init=10, random_state=0).fit_predict(images)

print(f"NMI of {len(digits):,} digits against k-means: {fastnmi.nmi(digits, clusters):.4f}")
for name, value in fastnmi.compare(digits, clusters, ["ami", "ari", "purity"]).items():
    print(f"{name:>8} {value:.4f}")
