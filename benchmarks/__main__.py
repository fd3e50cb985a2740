"""python -m benchmarks [NAME...]"""

import os
import sys
from tempfile import TemporaryDirectory

from benchmarks import accuracy, conditional_forest, drivers, importing, logs, networks, search, speed, training

BENCHMARKS = {
    "accuracy": accuracy.run,
    "training": training.run,
    "search": search.run,
    "conditional-forest": conditional_forest.run,
    "drivers": drivers.run,
    "speed": speed.run,
    "importing": importing.run,
    "logs": logs.run,
    "networks": networks.run,
}

for name in sys.argv[1:] or BENCHMARKS:
    with TemporaryDirectory() as home:
        os.environ["RETENTION_HOME"] = home
        print(f"\n# {name}")
        BENCHMARKS[name]()
