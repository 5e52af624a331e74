"""The trainable twin of `skviews.detection.unet.UNet`, and its optimisers."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from tqdm import trange

LEARNING_RATE = 3e-3


class TorchUNet(nn.Module):
    """The same layers, with batch normalisation."""

    def __init__(self, network):
        super().__init__()
        self.network, layers = network, network.layers
        # Matrices, as Muon wants them, with the channels last in a row.
        self.kernels = nn.ParameterDict(
            {
                name: torch.randn(out, side**2 * depth) / (side * depth**0.5)
                for name, (depth, out, side, _) in layers.items()
            }
        )
        self.norms = nn.ModuleDict(
            {name: nn.BatchNorm2d(layers[name][1]) for name in list(layers)[:-1]}
        )
        self.bias = nn.Parameter(torch.zeros(network.n_outputs))
        self.kernels["head"].data *= 0.1

    def convolve(self, name, x):
        depth, out, side, stride = self.network.layers[name]
        kernel = self.kernels[name].view(out, side, side, depth).permute(0, 3, 1, 2)
        bias = self.bias if name == "head" else None
        x = functional.conv2d(x, kernel, bias, stride, (side - 1) // 2)
        return x if name == "head" else self.norms[name](x).relu_()

    def forward(self, inputs):
        """Run a list of ``(h, w, c)`` arrays. The output's channels are last too."""
        x = torch.from_numpy(np.stack(inputs)).permute(0, 3, 1, 2)
        with torch.autocast("cpu", torch.bfloat16):
            out = self.network.wire(x, self.convolve, nn.Upsample(scale_factor=2))
        return out.permute(0, 2, 3, 1)

    @torch.no_grad()
    def folded(self):
        """Give the weights as the package reads them, with the norms folded in."""
        layers = {"head": (self.kernels["head"], self.bias)}
        for name, norm in self.norms.items():
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            bias = norm.bias - gain * norm.running_mean
            layers[name] = self.kernels[name] * gain[:, None], bias
        return {
            name: torch.vstack([kernel.T, bias]).half().numpy()
            for name, (kernel, bias) in layers.items()
        }


def optimize(model, batch_losses, n_steps, more_parameters=(), **muon):
    """Minimise the sum of ``batch_losses()``, and yield now and then and at the end.

    Muon, with the options `muon`, learns the inner kernels, and Adam the rest.
    """
    inner = [model.kernels[name] for name in list(model.network.layers)[:-1]]
    rest = [*model.norms.parameters(), model.kernels["head"], model.bias]
    optimizers = [
        torch.optim.Muon(
            inner, LEARNING_RATE, 0.05, adjust_lr_fn="match_rms_adamw", **muon
        ),
        torch.optim.AdamW([*rest, *more_parameters], LEARNING_RATE, weight_decay=0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            each, lambda step: min((step + 1) / 50, 1, 1.4 * (1 - step / n_steps))
        )
        for each in optimizers
    ]
    average = 0
    for step in (bar := trange(n_steps, desc=model.network.name, mininterval=20)):
        terms = batch_losses()
        sum(terms).backward()
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        average += (np.array([t.item() for t in terms]) - average) / min(step + 1, 200)
        bar.set_postfix_str(str(average.round(3)), refresh=False)
        if step % 500 == 499 or step == n_steps - 1:
            yield
