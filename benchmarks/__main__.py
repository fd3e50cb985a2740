"""python -m benchmarks [NAME...]"""

import os
import sys
from tempfile import TemporaryDirectory

from benchmarks import accuracy, importing, logs, networks, training

BENCHMARKS = {
    "accuracy": accuracy.run,
    "training": training.run,
    "importing": importing.run,
    "logs": logs.run,
    "networks": networks.run,
}

for name in sys.argv[1:] or BENCHMARKS:
    with TemporaryDirectory() as home:
        os.environ["RETENTION_HOME"] = home
        print(f"\n# {name}")
        BENCHMARKS[name]()
