"""Domains for requests that have none: k-means on their candidates' features."""

from typing import NamedTuple

import numpy as np

from metacourse.tasks.requests import Requests

SILHOUETTE_SAMPLE = 2000  # its cost is the square of this


class Clusters(NamedTuple):
    labels: np.ndarray  # of each request
    silhouette: float  # from −1 to 1; below 0.25 the clusters are hardly apart


def cluster(requests: Requests, most: int, least_size: int) -> Clusters:
    """The most clusters, up to `most`, of which none is too small. Grades take no part."""
    from sklearn.cluster import KMeans  # slow to import
    from sklearn.metrics import silhouette_score
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits

    x, sizes = requests.features.astype(np.float64), requests.sizes[:, None]
    means = requests.each(np.add, x) / sizes
    spreads = np.sqrt((requests.each(np.add, x**2) / sizes - means**2).clip(min=0))
    points = StandardScaler().fit_transform(np.hstack([means, spreads]))
    for count in range(min(most, len(requests) // least_size), 2, -1):
        with threadpool_limits(1, "openmp"):  # threads would add up in a changing order
            labels = KMeans(count, n_init=10, random_state=0).fit_predict(points)
        if np.bincount(labels, minlength=count).min() >= least_size:
            quality = silhouette_score(
                points, labels, sample_size=SILHOUETTE_SAMPLE, random_state=0
            )
            return Clusters(labels, float(quality))
    raise ValueError(
        f"The {len(requests):,} requests that have a relevant candidate form no three clusters of "
        f"{least_size} each. Lower shots and queries, or give each row's domain as domains=."
    )
