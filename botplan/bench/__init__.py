"""Benchmarks: which model, quantization and strategy is good enough?"""
