"""Fast, exact entropy, KL divergence, mutual information and NMI."""

from ._continuous import kl_divergence_continuous
from ._distributions import cross_entropy, entropy, js_divergence, kl_divergence

__all__ = ["cross_entropy", "entropy", "js_divergence", "kl_divergence", "kl_divergence_continuous"]
