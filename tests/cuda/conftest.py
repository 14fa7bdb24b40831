import pytest
import torch
import transformers


@pytest.fixture(scope="session")
def tiny_model(tiny_bert, tmp_path_factory):
    """Saves a model of another family, with random weights and the tiny BERT's tokenizer."""

    def save(kind, head, **settings):
        folder, tokenizer = tmp_path_factory.mktemp(kind), transformers.AutoTokenizer.from_pretrained(tiny_bert)
        sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
        config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes, **settings)
        torch.manual_seed(0)
        getattr(transformers, f"AutoModelFor{head}").from_config(config).save_pretrained(folder)
        tokenizer.chat_template, tokenizer.eos_token = "{{ messages[-1].content }}", "[SEP]"
        tokenizer.save_pretrained(folder)
        return folder

    return save


@pytest.fixture(scope="session")
def tiny_deberta(tiny_model):
    """With DeBERTa-v3's attention, and an entailment model's labels."""
    attention = {"relative_attention": True, "position_buckets": 256, "share_att_key": True}
    labels = dict(enumerate(["contradiction", "entailment", "neutral"]))
    more = {"pos_att_type": ["p2c", "c2p"], "id2label": labels, "initializer_range": 0.2}
    return tiny_model("deberta-v2", "SequenceClassification", **attention, **more)
