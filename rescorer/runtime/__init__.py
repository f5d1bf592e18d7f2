"""How work is run: compiled kernels, threads, processes, clusters, memory and progress."""
