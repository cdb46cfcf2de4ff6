"""Correcting the phrases that a source always gives the wrong type."""

import numpy as np
from numpy.typing import NDArray

from nnertk.training.phrases.classifier import Floats

_LEAST_ERROR_RATE = 0.001
_HIGHEST_ERROR_RATE = 0.3
_LEAST_SHARE = 0.005
"""The classifier is never taken to rule a type out."""


def true_types(predicted: Floats, given: NDArray[np.intp]) -> Floats:
    """[phrase, type]: the probability of each type, by Bayes' rule, from the classifier's and the one that was given.

    The source is taken to err at one rate, and evenly among the other types. That rate is how often it disagrees with
    the classifier on the half of the phrases that the classifier is surest of. So a source that agrees is left alone.
    """
    types = predicted.shape[1]
    confidence = predicted.max(1)
    disagrees = (predicted.argmax(1) != given)[confidence >= np.median(confidence)]
    error_rate = np.clip(disagrees.mean(), _LEAST_ERROR_RATE, _HIGHEST_ERROR_RATE)
    each_error = error_rate / max(1, types - 1)
    prior = np.maximum(predicted - each_error, _LEAST_SHARE)  # The classifier has learned to expect those errors too.
    posterior = prior * np.where(np.arange(types) == given[:, None], 1 - error_rate, each_error)
    return np.asarray(posterior / posterior.sum(1, keepdims=True))
