"""Helpers that know nothing about trees: arrays, threads, files and terminals."""
