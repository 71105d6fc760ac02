"""Fast, exact entropy, KL divergence, mutual information and NMI."""
