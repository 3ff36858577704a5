#!/usr/bin/env bash
# From posts and coded sheets to the weekly share of conspiracy posts, tested against crime.
# Make the sheets with `misinfo conspiracy sample POSTS --per-post -n 200`.
# Usage: posts-to-finding.sh POSTS CRIMES SHEET...
set -euo pipefail
posts=$1 crimes=$2
shift 2
labels=("${@/#/--labels=}")

misinfo conspiracy evaluate "$posts" "${labels[@]}" --per-post --report evaluation.html
misinfo conspiracy train "$posts" "${labels[@]}" --per-post -o posts.model
misinfo conspiracy estimate posts.model "$posts" --by week --report timeline.html |
    misinfo hatecrime test "$crimes" - --no-cnn --report finding.html -o finding.csv
