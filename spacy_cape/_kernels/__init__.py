"""The loops that NumPy cannot do quickly, in Cython. Each module has a stub that describes it.

Kernels release the GIL and check no bounds, so their callers check whatever came from a file.
"""
