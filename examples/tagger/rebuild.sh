#!/bin/sh
# Rebuild the bundled tagger and the WordNet table. README.md says what this needs.
#   rebuild.sh DATA WORK [--bfloat16]
set -eu
data=${1:?the folder of training posts}
work=${2:?a folder for the files made on the way}
shift 2
recipe=$(dirname "$0")
package=$recipe/../../misinfo_cli

mkdir -p "$work"
python "$recipe/collect.py" "$data" "$work/posts.jsonl"
python "$recipe/label.py" "$work/posts.jsonl" "$work/labelled.jsonl" \
    --teacher "${TEACHER:-en_core_web_trf}" "$@"
python "$recipe/train.py" "$work/labelled.jsonl" "$package/networks/data/tagger.zip" "$@"
python "$recipe/derive_wordnet.py" "${WORDNET:-/usr/share/wordnet}" "$package/text/data/wordnet.json.gz"
