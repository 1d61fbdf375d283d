"""All that touches numba or LLVM: decorators, the cache of compiled code, compiler pipelines and SIMD."""

import time

IMPORT_TIME = time.time()
"""Earlier than the import of any compiled code."""
