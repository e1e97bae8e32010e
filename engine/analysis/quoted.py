"""Figures as the two papers print them. Nothing here was measured by Wherelab."""

import pandas as pd

RAHIMI = "Rahimi, Cohn and Baldwin (2018), table 1"
QIAN_ERRORS = "Qian et al. (2020), table 3"
QIAN_HEADS = "Qian et al. (2020), table 4"

_CORPORA = ("GeoText", "Twitter-US", "Twitter-World")
_USERS = {  # Acc@161, mean km and median km for each corpus
    ("gcn-lp", "all"): ((58, 576, 56), (53, 653, 126), (45, 2357, 279)),
    ("mlp", "all"): ((58, 554, 58), (66, 420, 56), (58, 1030, 53)),
    ("dcca", "all"): ((56, 627, 79), (58, 516, 90), (21, 2095, 913)),
    ("gcn", "all"): ((60, 546, 45), (62, 485, 71), (54, 1130, 108)),
    ("mlp", "1%"): ((8, 1521, 1295), (14, 1436, 1411), (8, 3865, 2041)),
    ("dcca", "1%"): ((12, 1280, 891), (38, 869, 348), (14, 3014, 1367)),
    ("gcn", "1%"): ((10, 1207, 1085), (41, 788, 311), (21, 2071, 853)),
}


def rahimi_results() -> pd.DataFrame:
    """The paper's own models on its three corpora."""
    rows = [
        (corpus, model, labels, *figures[i])
        for i, corpus in enumerate(_CORPORA)
        for (model, labels), figures in _USERS.items()
    ]
    columns = ["corpus", "model", "labels", "acc161", "mean_km", "median_km"]
    return pd.DataFrame(rows, columns=columns)


def qian_errors() -> pd.DataFrame:
    """Errors in metres on the paper's Amap addresses."""
    rows = [
        ("xgb-regression", 1170.4, 1065.0),
        ("xgb-classification", 723.8, 591.5),
        ("cfm, width 768", 612.3, 497.7),
        ("cfm, width 1024", 583.2, 460.0),
        ("cfm, width 2048", 552.6, 423.2),
    ]
    return pd.DataFrame(rows, columns=["model", "mean_m", "median_m"])


def qian_heads() -> pd.DataFrame:
    """The ablation whose heading says encoders and whose text says heads. It names no level."""
    rows = [
        (6, "3:21:30", 96.10),
        (8, "5:15:12", 96.23),
        (10, "7:11:37", 96.37),
        (12, "8:59:42", 96.41),
    ]
    return pd.DataFrame(rows, columns=["encoders_or_heads", "training_time", "accuracy"])
