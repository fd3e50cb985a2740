"""1,000 conditional inference trees on MIDFIELD's STEM task, beside R's party. Needs Rscript and that package."""

import os
import subprocess
import time
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.peers import MIDFIELD
from retention.models.estimators.conditional import ConditionalForest
from retention.models.preparation import code

# party has no threads, so each core grows half of the trees.
_R = """
suppressMessages(library(party))
students <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
test <- students$cohort == 2003
students$cohort <- NULL
half <- function(seed) {
  set.seed(seed)
  controls <- cforest_unbiased(ntree = 500, mtry = 5, minsplit = 75)
  forest <- cforest(left ~ ., students[!test, ], controls = controls)
  sapply(treeresponse(forest, newdata = students[test, ]), `[`, 2)
}
seconds <- system.time(risks <- parallel::mclapply(1:2, half, mc.cores = 2))[["elapsed"]]
cat(seconds, risks[[1]] + risks[[2]])
"""


def stem_task() -> pd.DataFrame:
    table = pd.read_csv(MIDFIELD)
    table = table[table["stem_status_year2"].isin(["Left STEM", "Stayed in STEM"])]
    unused = ["student_id", "sex", "race", "high_school", "stem_major", *table.filter(like="_year")]
    return table.drop(columns=unused).assign(
        left=table["stem_status_year2"].eq("Left STEM").map({True: "y", False: "n"})
    )


def run() -> None:
    table, path = stem_task(), Path(os.environ["RETENTION_HOME"]) / "stem.csv"
    table.to_csv(path, index=False)
    left, test = (table.pop("left") == "y").to_numpy(), (table.pop("cohort") == 2003).to_numpy()
    frame = table.astype(dict.fromkeys(table.select_dtypes("str"), "category"))
    for attempt in ("first", "second"):  # The first use in a process loads the compiled code, or compiles it.
        start = time.perf_counter()
        coding, matrix = code(frame[~test])
        forest = ConditionalForest(categorical=coding.expanded_categories, n_jobs=-1).fit(matrix, left[~test])
        risk = forest.predict_proba(coding.encode(frame[test]))[:, 1]
        ours = time.perf_counter() - start
        print(f"Retention, {attempt} use: {ours:.2f} s, AUC {roc_auc_score(left[test], risk):.3f}")
    output = subprocess.run(["Rscript", "-e", _R, path], capture_output=True, text=True, check=True).stdout
    seconds, *risks = map(float, output.split())
    print(f"R: {seconds:.1f} s, {seconds / ours:.0f} times as long, AUC {roc_auc_score(left[test], risks):.3f}")
