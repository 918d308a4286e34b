"""The recursion of Adams and MacKay (2007), with a hazard of one change in the series."""

import numpy as np

def forward(
    sums: np.ndarray, priors: np.ndarray, shares: bool, summed: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each subject, the log evidence with no change and with some. And for each period, where
    the likeliest run that ends in it began after a change; that is negative if none is likelier.

    `sums` has two running totals from 0, by subject, stratum and period. For `shares` they count
    the texts inside and outside, and a prior is a beta's a, b and log B(a, b). Otherwise they
    are the values' count and sum, and a prior is their mean's variance. Unless `summed`, the
    likeliest past stands for all.
    """
