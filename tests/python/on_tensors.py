"""Runs a program that was written for NumPy, with each of its sets made from PyTorch's CPU tensors instead."""

import runpy
import sys

import numpy as np
import torch

import sheaf

made = []


def on_tensors(make):
    def convert(given):
        if isinstance(given, list) and given and isinstance(given[0], np.ndarray):
            return list(map(convert, given))
        if isinstance(given, np.ndarray):
            made.append(given.shape)
            return torch.from_numpy(given)
        return given

    return lambda owner, *given, **named: make(owner, *map(convert, given), **{k: convert(v) for k, v in named.items()})


for kind in (sheaf.Matrices, sheaf.Vectors):
    kind.__init__ = on_tensors(kind.__init__)
    kind.from_list = classmethod(on_tensors(kind.from_list.__func__))
program = sys.argv.pop(1)
runpy.run_path(program, run_name="__main__")
assert made, f"{program} made no set"
