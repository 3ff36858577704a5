#!/usr/bin/env bash
# From a twarc export and a spreadsheet of labelled accounts to every account ranked, with reasons.
# The spreadsheet needs a column of handles or user ids, and a column called label.
# Usage: rank-accounts.sh TWEETS.jsonl LABELS.xlsx
set -euo pipefail
tweets=$1 labels=$2

misinfo posts inspect "$tweets" --labels "$labels"
misinfo conspiracy evaluate "$tweets" --labels "$labels" --report evaluation.html
misinfo conspiracy train "$tweets" --labels "$labels" -o accounts.model

# The labelled accounts were trained on, and their notes say so.
misinfo conspiracy predict accounts.model "$tweets" --labels "$labels" --keep handle,label \
    --ranked -o ranked.csv
misinfo conspiracy explain accounts.model "$tweets" -o reasons.xlsx --report reasons.html
