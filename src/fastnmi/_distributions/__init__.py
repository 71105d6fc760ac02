"""Entropy and divergences of distributions, discrete and continuous."""
