"""The majority and no-change baselines, and naive Bayes."""
