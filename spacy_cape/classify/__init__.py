"""Classifying texts from many labels, few labels or names."""
