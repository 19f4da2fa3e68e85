"""generate.py TOPIC SEED FOLDER: writes the cases of the module TOPIC, with NumPy's answers."""

import importlib
import sys
import warnings

import numpy as np

from recorder import Recorder

topic, seed, folder = sys.argv[1:]
warnings.simplefilter("ignore")
np.seterr(all="ignore")
recorder = Recorder(folder, np.random.default_rng(int(seed)))
importlib.import_module(topic).record(recorder)
recorder.finish()
