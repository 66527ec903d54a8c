"""Turns boxes and points into masks with SAM 2."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pomoscope.errors import PomoscopeError, needs_extra
from pomoscope.media.resizing import resize
from pomoscope.offline import silence_telemetry
from pomoscope.records import Box

silence_telemetry()
with needs_extra("label"):
    import torch
    from transformers import Sam2Config, Sam2Model
    from transformers.utils.logging import disable_progress_bar

SAM = "facebook/sam2.1-hiera-tiny"
_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255


class Prompt(NamedTuple):
    """What to outline, in the photo's pixels."""

    box: Box | None = None
    inside: Sequence[tuple[float, float]] = ()
    outside: Sequence[tuple[float, float]] = ()


class Proposal(NamedTuple):
    """One reading of a prompt."""

    logits: np.ndarray  # a coarse grid stretched over the whole photo; positive inside the object
    quality: float  # the IoU that SAM expects of it

    def mask(self, width: int, height: int) -> np.ndarray:
        return cv2.resize(self.logits, (width, height), interpolation=cv2.INTER_CUBIC) > 0


class Outliner:
    """SAM 2 at a reduced input size. `look` at a photo once, then `propose` for any number of prompts."""

    def __init__(self, model: str = SAM, size: int = 512) -> None:
        """`model` is a folder or a name on Hugging Face, which is asked only if the model is not in its cache."""
        disable_progress_bar()
        try:
            try:
                self.network = _load(model, size, local_files_only=True)
            except OSError:
                self.network = _load(model, size, local_files_only=False)
        except (OSError, ValueError) as error:
            raise PomoscopeError(
                f"{model}: cannot load SAM 2 ({str(error).splitlines()[0]}). "
                "Connect to the internet for its first use, or give --sam a folder that holds it."
            ) from error
        self.size = size
        self.half = torch.cpu._is_avx512_bf16_supported()
        if self.half:
            self.network.vision_encoder.bfloat16()

    @torch.inference_mode()
    def look(self, rgb: np.ndarray) -> None:
        """Encode a photo, which is nearly all of the cost."""
        self.photo_size = rgb.shape[1], rgb.shape[0]
        with torch.autocast("cpu", enabled=self.half):
            features = self.network.get_image_embeddings(network_input(rgb, self.size, self.size))
        self.features = [level.float() for level in features]

    @torch.inference_mode()
    def propose(self, prompt: Prompt) -> list[Proposal]:
        """SAM's three readings of the prompt on the last photo: roughly a detail, a part and the whole."""
        inputs = {}
        if prompt.box is not None:
            inputs["input_boxes"] = self._scaled(prompt.box).reshape(1, 1, 4)
        if points := [*prompt.inside, *prompt.outside]:
            inputs["input_points"] = self._scaled(points)[None, None]
            inputs["input_labels"] = torch.tensor([[[1] * len(prompt.inside) + [0] * len(prompt.outside)]])
        output = self.network(image_embeddings=self.features, **inputs)
        masks, qualities = output.pred_masks[0, 0].numpy(), output.iou_scores[0, 0].tolist()
        return [Proposal(*pair) for pair in zip(masks, qualities, strict=True)]

    def _scaled(self, coordinates: Sequence) -> torch.Tensor:
        return torch.from_numpy(np.reshape(coordinates, (-1, 2)) * self.size / self.photo_size).float()


def _load(model: str, size: int, local_files_only: bool) -> Sam2Model:
    # The published files describe the video model, of which the image model is a part.
    settings, _ = Sam2Config.get_config_dict(model, local_files_only=local_files_only)
    if not settings.pop("model_type", "").startswith("sam2"):
        raise OSError("it has no config.json of a SAM 2 model")
    config = Sam2Config.from_dict(settings)
    config.prompt_encoder_config.image_size = size
    config.vision_config.backbone_feature_sizes = [[size // stride] * 2 for stride in (4, 8, 16)]
    return Sam2Model.from_pretrained(model, config=config, use_safetensors=True, local_files_only=local_files_only)


def network_input(rgb: np.ndarray, width: int, height: int) -> torch.Tensor:
    """A batch of one, resized and normalised as networks trained on ImageNet expect."""
    return torch.from_numpy((resize(rgb, width, height) - _MEAN) / _SPREAD).permute(2, 0, 1)[None]
