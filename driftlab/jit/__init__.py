"""All that touches numba or LLVM: decorators, the cache of compiled code, compiler pipelines and SIMD."""
