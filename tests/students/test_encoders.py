import pytest
import torch
from transformers import AutoConfig, AutoModel

from students.hierarchical import SentenceBatch, cnn_lstm_att, ha_lstm
from students.transformer import Block, ChunkBatch, TransformerEncoder


@pytest.mark.parametrize("build", [cnn_lstm_att, ha_lstm])
def test_padding_and_other_essays_do_not_move_an_essays_features(build):
    torch.manual_seed(0)
    encoder = build(torch.cat([torch.zeros(1, 6), torch.randn(9, 6)]), 8, 0.5).eval()
    alone = SentenceBatch([torch.tensor([[2, 3]]), torch.tensor([[4, 5, 6]])], torch.tensor([[0, 1]]), None)
    words = torch.tensor([[7, 8, 9, 7, 8, 9], [4, 5, 6, 0, 0, 0], [2, 3, 0, 0, 0, 0]])
    together = encoder(SentenceBatch([words], torch.tensor([[0, 0, 0, 0], [2, 1, -1, -1]]), None))
    torch.testing.assert_close(together[1], encoder(alone)[0])
    assert not torch.allclose(together[0], together[1])


def backbone(family):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    return AutoModel.from_config(AutoConfig.for_model(family, vocab_size=20, pad_token_id=0, **sizes))


IDS = torch.tensor([[3, 4, 5, 6], [7, 8, 0, 0], [9, 9, 9, 0]])
BLOCK = Block(IDS, (IDS > 0).long(), torch.tensor([0, 0, 1]))
LENGTHS = torch.tensor([6, 3])


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "mpnet", "electra", "deberta-v2", "modernbert"])
def test_reusing_the_frozen_layers_gives_the_whole_models_mean(family):
    model = backbone(family).eval()
    states = model(input_ids=IDS, attention_mask=BLOCK.mask).last_hidden_state
    expected = torch.stack([torch.cat([states[0], states[1, :2]]).mean(0), states[2, :3].mean(0)])
    encoder = TransformerEncoder(model, frozen_layers=2)
    lower = encoder.lower(BLOCK)
    with torch.no_grad():
        for parameter in encoder.frozen[0].parameters():
            parameter.fill_(torch.nan)  # would spoil the result if the layer ran again
    torch.testing.assert_close(encoder(ChunkBatch([BLOCK._replace(lower=lower)], LENGTHS)), expected)


@pytest.mark.parametrize(("frozen", "trained"), [(0, {"embeddings", "0", "1", "2"}), (2, {"2"})])
def test_gradients_reach_only_the_layers_that_are_not_frozen(frozen, trained):
    encoder = TransformerEncoder(backbone("bert"), frozen).train()
    encoder(ChunkBatch([BLOCK], LENGTHS)).square().sum().backward()
    names = [name for name, parameter in encoder.backbone.named_parameters() if parameter.grad is not None]
    assert {name.removeprefix("encoder.layer.").split(".")[0] for name in names} == trained
    assert [layer.training for layer in encoder.backbone.encoder.layer] == [not frozen, not frozen, True]
