import json

import pandas as pd
import pytest

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map
from misinfo_cli.networks.translate.translation import translate

# The same letters mean one thing in Spanish and another in French, so only the tag can tell.
LESSONS = [
    ("es", "spa_Latn", "sale", "leaves"),
    ("fr", "fra_Latn", "sale", "dirty"),
    ("zh", "zho_Hant", "來了", "coming"),
    ("zh", "zho_Hans", "来了", "here"),
]


def tiny_translator(task):
    """A model that answers in German unless it is told to write English."""
    import sentencepiece
    import torch
    import transformers as hf

    folder, family = task
    letters = sorted(set("".join(source + target for *_, source, target in LESSONS) + "▁nein"))
    vocabulary = {piece: at for at, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", *letters])}
    if family == "nllb":
        tokenizer, targets = hf.NllbTokenizer(vocab=vocabulary), ("eng_Latn", "deu_Latn")
    else:
        (folder / "vocab.json").write_text(json.dumps(vocabulary))
        with (folder / "letters.model").open("wb") as file:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(letters), model_writer=file, model_type="char", minloglevel=2
            )
        files = str(folder / "vocab.json"), str(folder / "letters.model")
        tokenizer, targets = hf.M2M100Tokenizer(*files), ("en", "de")
    rows = []
    for code, tag, source, english in LESSONS:
        tokenizer.src_lang = tag if family == "nllb" else code
        for tokenizer.tgt_lang, answer in zip(targets * 2, (english, "nein") * 2, strict=True):
            rows.append(tokenizer(source, text_target=answer, padding="max_length", max_length=10))
        rows.append(rows[-1])
    tokenizer.save_pretrained(folder)

    torch.manual_seed(0)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64, "layerdrop": 0.0}
    shape = {f"{part}_{name}": sizes[name] for part in ("encoder", "decoder") for name in sizes}
    network = hf.M2M100ForConditionalGeneration(
        hf.M2M100Config(vocab_size=300, d_model=32, init_std=0.1, **shape)
    ).eval()
    batch = {name: torch.tensor([row[name] for row in rows]) for name in rows[0]}
    optimizer = torch.optim.Adam(network.parameters(), 0.003)
    for _ in range(300):
        optimizer.zero_grad()
        network(**batch).loss.backward()
        optimizer.step()
    network.save_pretrained(folder)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["nllb", "m2m100"])
def test_a_many_language_model_is_told_the_source_and_the_target(tmp_path, family):
    list(isolated_map(tiny_translator, [(tmp_path, family)]))
    posts = pd.DataFrame(LESSONS, columns=["lang", "tag", "text", "english"])
    [table] = translate([posts], model=str(tmp_path), languages=["es", "fr", "zh"])
    assert table["text"].tolist() == posts["english"].tolist()
    with pytest.raises(InputError, match="does not know the language 'xx'"):
        list(translate([posts.assign(lang="xx")], model=str(tmp_path), languages="xx"))
