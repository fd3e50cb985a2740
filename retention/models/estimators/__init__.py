"""The scikit-learn estimators that no well-kept library offers.

Those with a `categorical` setting take one column for each predictor: a number, with NaN for a gap, or at the
places that it lists, a category's code from 0.
"""
