"""Running a frozen network's matrix products in 8-bit integers, on ONNX Runtime."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

# Without VNNI instructions, two products are added in 16 bits, which 8-bit weights could overflow.
WEIGHT_RANGE, INPUT_RANGE, INPUT_ZERO = 63, 127, 128
# Any ordinary text shows which channels are large. A fixed one keeps the network independent of the cohort.
CALIBRATION_TEXT = (
    "Dear council, I am writing about the plan to close our library on Saturdays. Many students have no quiet room at "
    "home, and 40% of them work during the week. Where else can they go? Last year my freind and me was there every "
    "day, it realy help us alot! The article says that plants need light, water and carbon dioxide to make sugar. "
    'First we measured 25 ml of vinegar; then we waited. "Nothing happened," she laughed, but she was wrong. '
    "Ich schreibe Ihnen, weil ich eine Wohnung suche. Me gusta mucho vivir aquí. 我们每天早上一起去学校。 "
    "In conclusion, although change is difficult, the evidence suggests that patience is rewarded."
)


class QuantisedLinear(nn.Module):
    """Each row is scaled by itself and summed in integers, so its result never depends on the other rows."""

    def __init__(self, linear: nn.Linear, inputs: np.ndarray) -> None:
        """`inputs` (rows, features) are typical ones."""
        import onnxruntime
        from onnx import TensorProto, helper, numpy_helper

        super().__init__()
        # A few channels of a transformer are huge. Centring them, and moving half their size into the weights
        # (Xiao et al., 2023), leaves the others enough steps.
        mean = inputs.mean(axis=0)
        sizes = np.abs(inputs - mean).max(axis=0)
        smoothing = np.sqrt(sizes.clip(min=np.median(sizes) or 1))
        weight = linear.weight.detach().numpy()
        steps = np.abs(smoothed := weight * smoothing).max(axis=1).clip(min=1e-12) / WEIGHT_RANGE
        constants = {
            "mean": mean,
            "smoothing": 1 / smoothing,
            "least": np.float32(1e-6),
            "step": np.float32(1 / INPUT_RANGE),
            "zero": np.uint8(INPUT_ZERO),
            "weight": np.rint(smoothed / steps[:, None]).astype(np.int8).T,
            "steps": steps,
            "bias": (weight * mean).sum(axis=1) + (0 if linear.bias is None else linear.bias.detach().numpy()),
        }
        node = helper.make_node
        nodes = [
            node("Sub", ["x", "mean"], ["centred"]),
            node("Mul", ["centred", "smoothing"], ["smooth"]),
            node("Abs", ["smooth"], ["sizes"]),
            node("ReduceMax", ["sizes"], ["largest"], axes=[-1]),
            node("Max", ["largest", "least"], ["scale"]),
            node("Div", ["smooth", "scale"], ["unit"]),
            node("QuantizeLinear", ["unit", "step", "zero"], ["bytes"]),
            node(
                "MatMulIntegerToFloat", ["bytes", "weight", "step", "steps", "zero"], ["sums"], domain="com.microsoft"
            ),
            node("Mul", ["sums", "scale"], ["product"]),
            node("Add", ["product", "bias"], ["y"]),
        ]
        x, y = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in "xy")
        arrays = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(
            helper.make_graph(nodes, "linear", x, y, arrays), ir_version=8, opset_imports=versions
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the caller gives each thread its own essays
        options.enable_cpu_mem_arena = False  # every layer would keep an arena of its own
        onnxruntime.disable_telemetry_events()
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

    def forward(self, x: Tensor) -> Tensor:
        return torch.from_numpy(self.session.run(None, {"x": x.numpy()})[0])


def quantise(network: nn.Module, run: Callable[[], object]) -> None:
    """Replace the linear layers that `run` passes text through."""
    inputs: dict[nn.Module, np.ndarray] = {}

    def note(layer: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        inputs[layer] = arguments[0].reshape(-1, arguments[0].shape[-1]).numpy().copy()

    layers = {name: layer for name, layer in network.named_modules() if type(layer) is nn.Linear}
    hooks = [layer.register_forward_pre_hook(note) for layer in layers.values()]
    run()
    for hook in hooks:
        hook.remove()
    for name, layer in layers.items():
        if layer in inputs:
            network.set_submodule(name, QuantisedLinear(layer, inputs[layer]))
